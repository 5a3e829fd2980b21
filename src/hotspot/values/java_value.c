#include "hotspot/values/java_value.h"

struct java_value value_at(struct vm *vm, uint64_t address, const char *descriptor)
{
    static const char types[] = "ZBCSIFJD";
    static const uint8_t widths[] = {1, 1, 2, 2, 4, 4, 8, 8};
    struct java_value value = {.type = value_type_of(descriptor)};
    const char *primitive = value.type ? strchr(types, value.type) : NULL;
    bool found =
        primitive ? target_read_cached(vm->target, address, &value.bits, widths[primitive - types])
                  : value.type == TYPE_REFERENCE && object_in_slot(vm, address, &value.object);
    return found ? value : value_missing(value.type, VALUE_UNREADABLE);
}

struct klass *mirrored_klass(struct vm *vm, struct object mirror)
{
    if (!mirror.klass || mirror.klass != klass_known(vm, vm->layout.class_klass))
        return NULL;
    struct peek peek = vm_peek(vm);
    uint64_t offset = peek_static(&peek, vm->layout.mirror_klass_offset);
    uint64_t address = peek_word(&peek, mirror.address + offset);
    return peek.failed || !address ? NULL : klass_at(vm, address);
}

const struct field *box_field(struct vm *vm, struct klass *klass)
{
    static const char package[] = "java.lang.";
    static const char *const boxes[] = {"Boolean", "Byte", "Character", "Short",
                                        "Integer", "Long", "Float",     "Double"};
    if (!klass || strncmp(klass->name, package, strlen(package)) != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        if (strcmp(klass->name + strlen(package), boxes[i]) == 0)
            return klass_find_field(vm, klass, "value");
    return NULL;
}
