#include "base/cleanup.h"
#include "hotspot/meta/klass.h"
#include "vmstructs/field_info.h"

/* A class has at most 65,535 fields. */
enum {
    FIELD_TABLE_LIMIT = 2 * 1024 * 1024
};

static const char *field_text(struct vm *vm, uint64_t pool, uint32_t index, bool injected)
{
    if (!injected)
        return vm_pool_text(vm, pool, index);
    struct peek peek = vm_peek(vm);
    uint64_t slot = peek_layout(&peek, vm->layout.vm_symbols) + 8 * (uint64_t)index;
    return vm_symbol_text(vm, peek_word(&peek, slot));
}

static void read_fields(struct vm *vm, struct klass *klass)
{
    const struct vm_layout *layout = &vm->layout;
    bool packed = layout->klass_field_count.present;
    struct peek peek = vm_peek(vm);
    uint64_t pool = peek_field(&peek, klass->address, layout->klass_pool);
    uint64_t table = peek_field(&peek, klass->address, layout->klass_fields);
    uint64_t declared = packed ? peek_field(&peek, klass->address, layout->klass_field_count) : 0;
    uint64_t size = peek_field(&peek, table, layout->array_length) << packed;
    if (size > FIELD_TABLE_LIMIT)
        return;
    AUTO_FREE uint8_t *bytes = alloc_bytes(size);
    if (!peek_bytes(&peek, table + peek_layout(&peek, layout->array_data), bytes, size))
        return;

    struct field_reader reader;
    struct unsigned5 stream = {
        .bytes = bytes, .size = size, .excluded = layout->unsigned5_excluded};
    if (packed)
        field_reader_open_packed(&reader, bytes, size, (uint32_t)declared);
    else
        field_reader_open_stream(&reader, stream, layout->field_flags);
    VEC(struct field) fields = {0};
    for (struct field_info info; field_reader_next(&reader, &info);) {
        const char *name = field_text(vm, pool, info.name_index, info.injected);
        const char *signature =
            info.flat ? FLAT_SIGNATURE : field_text(vm, pool, info.signature_index, info.injected);
        if (name && signature)
            VEC_PUSH(&fields, {name, signature, info.offset, info.access, info.injected});
    }
    klass->fields = arena_copy(&vm->arena, fields.items, fields.count * sizeof *fields.items);
    klass->field_count = fields.count;
    VEC_FREE(&fields);
}

const struct field *klass_fields(struct vm *vm, struct klass *klass, size_t *count)
{
    if (!klass->fields_read && klass->layout_helper >= 0)
        read_fields(vm, klass);
    klass->fields_read = true;
    *count = klass->field_count;
    return klass->fields;
}
