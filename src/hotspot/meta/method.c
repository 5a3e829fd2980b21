#include "hotspot/meta/method.h"

#include "vmstructs/line_table.h"

/* 65,535 entries in their longest form. */
enum {
    LINE_TABLE_LIMIT = 512 * 1024
};

static bool read_identity(struct vm *vm, uint64_t address, struct method *method)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t constants = peek_field(&peek, address, layout->method_const);
    uint64_t pool = peek_field(&peek, constants, layout->const_method_pool);
    *method = (struct method){
        .address = address,
        .const_method = constants,
        .pool = pool,
        .bytecodes = constants + peek_layout(&peek, layout->const_method_size),
        .holder = klass_read(vm, peek_field(&peek, pool, layout->pool_holder)),
        .const_flags = (uint32_t)peek_field(&peek, constants, layout->const_method_flags),
        .access = (uint16_t)peek_field(&peek, address, layout->method_access_flags),
        .code_size = (uint16_t)peek_field(&peek, constants, layout->const_method_code_size),
        .max_locals = (uint16_t)peek_field(&peek, constants, layout->const_method_max_locals),
        .parameter_words =
            (uint16_t)peek_field(&peek, constants, layout->const_method_parameter_size),
    };
    if (peek.failed || !method->holder)
        return false;
    method->name = vm_pool_text(vm, pool, peek_field(&peek, constants, layout->const_method_name));
    method->signature =
        vm_pool_text(vm, pool, peek_field(&peek, constants, layout->const_method_signature));
    return method->name && *method->name && method->signature && *method->signature == '(';
}

static bool same_method(const struct method *a, const struct method *b)
{
    return a->const_method == b->const_method && a->pool == b->pool && a->holder == b->holder &&
           a->name == b->name && a->signature == b->signature && a->code_size == b->code_size;
}

/* The table's length is not stored. It lies between the bytecodes and the ConstMethod's end. */
static void copy_line_table(struct vm *vm, struct method *method)
{
    struct peek peek = vm_peek(vm);
    if (!(method->const_flags & peek_layout(&peek, vm->layout.has_line_table)))
        return;
    uint64_t start = method->bytecodes + method->code_size;
    uint64_t words = peek_field(&peek, method->const_method, vm->layout.const_method_words);
    uint64_t size = method->const_method + 8 * words - start;
    if (peek.failed || size > INT32_MAX)
        return;
    if (size > LINE_TABLE_LIMIT)
        size = LINE_TABLE_LIMIT;
    uint8_t *table = arena_alloc(&vm->arena, size);
    if (peek_bytes(&peek, start, table, size)) {
        method->line_table = table;
        method->line_table_size = size;
    }
}

static void read_details(struct vm *vm, struct method *method)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    if (layout->pool_source_file.present) {
        uint64_t index = peek_field(&peek, method->pool, layout->pool_source_file);
        method->source_file = vm_pool_text(vm, method->pool, index);
    } else {
        /* After a redefinition the index belongs to the class's current pool. */
        uint64_t index = peek_field(&peek, method->holder->address, layout->klass_source_file);
        uint64_t pool = peek_field(&peek, method->holder->address, layout->klass_pool);
        method->source_file = vm_pool_text(vm, pool, index);
    }
    method->hidden = method->const_flags & layout->const_method_hidden_flag;
    if (layout->method_hidden_flag.present)
        method->hidden = peek_field(&peek, method->address, layout->method_flags) &
                         layout->method_hidden_flag.at;
    copy_line_table(vm, method);
}

const struct method *method_read(struct vm *vm, uint64_t address)
{
    struct method fresh;
    if (address % 8 || !read_identity(vm, address, &fresh))
        return NULL;
    struct method *method = map_get(&vm->methods, address);
    if (!method || !same_method(method, &fresh)) {
        method = arena_copy(&vm->arena, &fresh, sizeof fresh);
        read_details(vm, method);
        method->number = vm->code_known++;
        map_put(&vm->methods, address, method);
    }
    method->checked_epoch = vm->metadata_epoch;
    return method;
}

int method_line(const struct vm *vm, const struct method *method, int bci)
{
    if (bci < 0 || bci >= method->code_size)
        return 0;
    struct unsigned5 table = {.bytes = method->line_table,
                              .size = method->line_table_size,
                              .excluded = vm->layout.unsigned5_excluded};
    return line_table_find(table, bci);
}
