#include "hotspot/meta/klass.h"

enum {
    HIERARCHY_DEPTH_LIMIT = 1024,
    CLASS_LIMIT = 10 * 1000 * 1000
};

static const char *dotted(struct vm *vm, const char *internal_name)
{
    char *name = arena_string(&vm->arena, internal_name, strlen(internal_name));
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}

struct klass *klass_read(struct vm *vm, uint64_t address)
{
    struct klass *klass = map_get(&vm->klasses, address);
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    if (address % 8 || peek_field(&peek, address, layout->klass_primary_supers) !=
                           peek_static(&peek, layout->object_klass))
        return NULL;
    const char *name = vm_symbol_text(vm, peek_field(&peek, address, layout->klass_name));
    uint64_t super = peek_field(&peek, address, layout->klass_super);
    int32_t layout_helper = (int32_t)peek_field(&peek, address, layout->klass_layout_helper);
    if (peek.failed || !name || !*name)
        return NULL;
    if (!klass || klass->internal_name != name || klass->super != super ||
        klass->layout_helper != layout_helper) {
        klass = ARENA_NEW(&vm->arena, struct klass);
        *klass = (struct klass){.address = address,
                                .name = dotted(vm, name),
                                .super = super,
                                .layout_helper = layout_helper,
                                .internal_name = name};
        map_put(&vm->klasses, address, klass);
    }
    klass->checked_epoch = vm->metadata_epoch;
    return klass;
}

struct klass *klass_at(struct vm *vm, uint64_t address)
{
    struct klass *klass = map_get(&vm->klasses, address);
    return klass && klass->checked_epoch == vm->metadata_epoch ? klass : klass_read(vm, address);
}

struct klass *klass_known(struct vm *vm, struct vm_field variable)
{
    struct peek peek = vm_peek(vm);
    uint64_t address = peek_static(&peek, variable);
    return address ? klass_at(vm, address) : NULL;
}

struct klass *klass_super(struct vm *vm, const struct klass *klass)
{
    return klass->super ? klass_at(vm, klass->super) : NULL;
}

bool klass_extends(struct vm *vm, struct klass *klass, const char *name)
{
    for (int depth = 0; klass && depth < HIERARCHY_DEPTH_LIMIT; depth++) {
        if (strcmp(klass->name, name) == 0)
            return true;
        klass = klass_super(vm, klass);
    }
    return false;
}

const struct field *klass_find_field(struct vm *vm, struct klass *klass, const char *name)
{
    for (int depth = 0; klass && depth < HIERARCHY_DEPTH_LIMIT; depth++) {
        size_t count;
        for (const struct field *field = klass_fields(vm, klass, &count); count > 0;
             field++, count--)
            if (field->name[0] == name[0] && strcmp(field->name, name) == 0)
                return field;
        klass = klass_super(vm, klass);
    }
    return NULL;
}

void klass_each(struct vm *vm, bool (*visit)(struct klass *klass, void *context), void *context)
{
    VEC(struct klass *) pending = {0};
    struct map seen = {0};
    VEC_PUSH(&pending, klass_known(vm, vm->layout.object_klass));
    while (pending.count > 0 && seen.count < CLASS_LIMIT) {
        struct klass *klass = pending.items[--pending.count];
        if (!klass || map_get(&seen, klass->address))
            continue;
        map_put(&seen, klass->address, klass);
        if (!visit(klass, context))
            break;
        const struct vm_field links[] = {vm->layout.klass_next_sibling, vm->layout.klass_subklass};
        for (size_t i = 0; i < COUNT_OF(links); i++) {
            struct peek peek = vm_peek(vm);
            uint64_t next = peek_field(&peek, klass->address, links[i]);
            if (next)
                VEC_PUSH(&pending, klass_at(vm, next));
        }
    }
    map_free(&seen);
    VEC_FREE(&pending);
}

struct search {
    const char *name;
    struct klass *found;
};

static bool keep_searching(struct klass *klass, void *context)
{
    struct search *search = context;
    if (strcmp(klass->name, search->name) == 0)
        search->found = klass;
    return !search->found;
}

struct klass *klass_named(struct vm *vm, const char *name)
{
    struct search search = {name, NULL};
    klass_each(vm, keep_searching, &search);
    return search.found;
}
