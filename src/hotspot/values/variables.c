#include "hotspot/values/variables.h"

#include <limits.h>

#include "base/cleanup.h"
#include "hotspot/values/value_text.h"
#include "vmstructs/local_table.h"

enum {
    TABLES_SIZE_LIMIT = 4 * 1024 * 1024
};

struct builder {
    struct vm *vm;
    const struct method *method;
    struct arena *arena;
    struct local_tables tables;
    VEC(struct variable) variables;
};

/* Gives the bytes that the tables point into. */
static uint8_t *open_tables(struct builder *builder)
{
    const struct method *method = builder->method;
    struct peek peek = vm_peek(builder->vm);
    uint64_t start = method->bytecodes + method->code_size;
    uint64_t words =
        peek_field(&peek, method->const_method, builder->vm->layout.const_method_words);
    uint64_t size = method->const_method + 8 * words - start;
    if (!const_method_has_names(method->const_flags) || peek.failed || size > TABLES_SIZE_LIMIT)
        return NULL;
    uint8_t *bytes = alloc_bytes(size);
    if (!peek_bytes(&peek, start, bytes, size) ||
        !local_tables_open(bytes, size, method->const_flags, &builder->tables))
        builder->tables = (struct local_tables){0};
    return bytes;
}

static const char *type_name(struct builder *builder, const char *descriptor)
{
    AUTO_TEXT struct text text = {0};
    text_add_type(&text, descriptor);
    return arena_string(builder->arena, text.data, text.length);
}

static void add_named(struct builder *builder)
{
    const struct method *method = builder->method;
    for (size_t i = 0; i < builder->tables.variable_count; i++) {
        struct local_entry entry = local_tables_variable(&builder->tables, i);
        const char *name = vm_pool_text(builder->vm, method->pool, entry.name_index);
        const char *descriptor = vm_pool_text(builder->vm, method->pool, entry.descriptor_index);
        if (name && descriptor && descriptor_length(descriptor))
            VEC_PUSH(&builder->variables,
                     {name, type_name(builder, descriptor), value_type_of(descriptor),
                      entry.slot < method->parameter_words && entry.start == 0, entry.slot,
                      entry.start, entry.start + entry.length});
    }
}

/* Compilers leave synthetic arguments, such as what a lambda captures, out of the table. */
static void add_argument(struct builder *builder, uint32_t slot, const char *name,
                         const char *type_name, char type)
{
    int end = INT_MAX;
    VEC_EACH(&builder->variables, known)
        if (known->slot == slot && known->start < end)
            end = known->start;
    if (end > 0)
        VEC_PUSH(&builder->variables, {name, type_name, type, true, slot, 0, end});
}

static void add_arguments(struct builder *builder)
{
    const struct method *method = builder->method;
    uint32_t slot = 0;
    if (!(method->access & ACCESS_STATIC))
        add_argument(builder, slot++, "this", method->holder->name, TYPE_REFERENCE);
    const char *descriptor = method->signature + 1;
    for (size_t i = 0, length; slot < method->parameter_words && slot <= UINT8_MAX &&
                               (length = descriptor_length(descriptor));
         i++, descriptor += length) {
        const char *name =
            vm_pool_text(builder->vm, method->pool, local_tables_parameter(&builder->tables, i));
        char type = value_type_of(descriptor);
        add_argument(builder, slot, name ? name : arena_printf(builder->arena, "arg%zu", i),
                     type_name(builder, descriptor), type);
        slot += 1 + type_takes_two_slots(type);
    }
}

static int by_slot(const void *left, const void *right)
{
    const struct variable *a = left;
    const struct variable *b = right;
    return a->slot != b->slot ? (int)a->slot - (int)b->slot : a->start - b->start;
}

const struct variable_list *method_variables(struct vm *vm, const struct method *method,
                                             struct arena *arena)
{
    struct builder builder = {.vm = vm, .method = method, .arena = arena};
    uint8_t *bytes = open_tables(&builder);
    add_named(&builder);
    add_arguments(&builder);
    free(bytes);
    for (uint32_t slot = method->parameter_words;
         slot < method->max_locals && !builder.tables.variable_count; slot++)
        VEC_PUSH(&builder.variables,
                 {arena_printf(arena, "slot%u", slot), NULL, TYPE_RAW, false, slot, 0, INT_MAX});

    size_t count = builder.variables.count;
    struct variable_list *list = arena_alloc(arena, sizeof *list + count * sizeof list->items[0]);
    VEC_EACH(&builder.variables, variable)
        list->items[list->count++] = *variable;
    qsort(list->items, count, sizeof list->items[0], by_slot);
    VEC_FREE(&builder.variables);
    return list;
}
