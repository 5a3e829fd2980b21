#include "hotspot/values/constant_pool.h"

#include "hotspot/values/value_text.h"

enum tag {
    TAG_INTEGER = 3,
    TAG_FLOAT = 4,
    TAG_LONG = 5,
    TAG_DOUBLE = 6,
    TAG_CLASS = 7,
    TAG_STRING = 8,
    TAG_FIELD = 9,
    TAG_METHOD = 10,
    TAG_INTERFACE_METHOD = 11,
    TAG_METHOD_HANDLE = 15,
    TAG_METHOD_TYPE = 16,
    TAG_DYNAMIC = 17,
    TAG_INVOKE_DYNAMIC = 18,
    TAG_UNRESOLVED_CLASS = 100,
    TAG_CLASS_IN_ERROR = 103,
};

enum {
    BREAKPOINT_OPCODE = 202,
    BREAKPOINT_LIMIT = 4096,
};

struct pool {
    struct vm *vm;
    struct peek peek;
    uint64_t address;
};

static uint64_t element(struct pool *pool, uint64_t array, struct vm_field data, uint64_t size,
                        uint64_t index)
{
    pool->peek.failed |= index >= peek_field(&pool->peek, array, pool->vm->layout.array_length);
    return array + peek_layout(&pool->peek, data) + size * index;
}

static uint64_t original_index(struct pool *pool, const struct bytecode *instruction)
{
    const struct vm_layout *layout = &pool->vm->layout;
    struct peek *peek = &pool->peek;
    uint32_t index = instruction->index;
    if (instruction->table == POOL_ITSELF)
        return index;
    uint64_t cache = peek_field(peek, pool->address, layout->pool_cache);
    if (instruction->table == POOL_OBJECTS) {
        uint64_t map = layout->cache_reference_map.present
                           ? peek_field(peek, cache, layout->cache_reference_map)
                           : peek_field(peek, pool->address, layout->pool_reference_map);
        return peek_unsigned(peek, element(pool, map, layout->short_array_data, 2, index), 2);
    }
    const struct side_table {
        struct vm_field array, data, size, index;
    } tables[] = {
        [POOL_FIELDS] = {layout->field_entries, layout->field_entries_data,
                         layout->field_entry_size, layout->field_entry_index},
        [POOL_METHODS] = {layout->method_entries, layout->method_entries_data,
                          layout->method_entry_size, layout->method_entry_index},
        [POOL_CALL_SITES] = {layout->indy_entries, layout->indy_entries_data,
                             layout->indy_entry_size, layout->indy_entry_index},
    };
    const struct side_table *table = &tables[instruction->table];
    if (table->array.present) {
        uint64_t entry = element(pool, peek_field(peek, cache, table->array), table->data,
                                 peek_layout(peek, table->size), index);
        return peek_field(peek, entry, table->index);
    }
    /* Before the side tables were split up, one array of entries followed the cache. */
    uint64_t entry = cache + peek_layout(peek, layout->cache_size) +
                     index * peek_layout(peek, layout->cache_entry_size);
    return (uint16_t)peek_field(peek, entry, layout->cache_entry_indices);
}

static enum tag tag_at(struct pool *pool, uint64_t index)
{
    uint64_t tags = peek_field(&pool->peek, pool->address, pool->vm->layout.pool_tags);
    uint64_t tag = element(pool, tags, pool->vm->layout.array_data, 1, index);
    return (enum tag)peek_unsigned(&pool->peek, tag, 1);
}

static uint64_t slot_at(struct pool *pool, uint64_t index)
{
    uint64_t first = pool->address + peek_layout(&pool->peek, pool->vm->layout.pool_size);
    return peek_word(&pool->peek, first + 8 * index);
}

static uint16_t low_half(uint64_t slot)
{
    return (uint16_t)slot;
}

static uint16_t high_half(uint64_t slot)
{
    return (uint16_t)(slot >> 16);
}

static const char *required(struct pool *pool, const char *string)
{
    pool->peek.failed |= !string;
    return string ? string : "";
}

static const char *utf8_at(struct pool *pool, uint64_t index)
{
    return required(pool, vm_pool_text(pool->vm, pool->address, index));
}

/* Without a table of classes, the slot holds the Klass, or until then its Symbol plus one. */
static const char *class_name_at(struct pool *pool, uint64_t index)
{
    uint64_t slot = slot_at(pool, index);
    if (pool->vm->layout.pool_classes.present)
        return utf8_at(pool, high_half(slot));
    if (slot & 1)
        return required(pool, vm_symbol_text(pool->vm, slot - 1));
    const struct klass *klass = klass_at(pool->vm, slot);
    return required(pool, klass ? klass->name : NULL);
}

static void add_class(struct text *text, struct pool *pool, uint64_t index)
{
    for (const char *name = class_name_at(pool, index); *name; name++)
        text_add_char(text, (char)(*name == '/' ? '.' : *name));
}

static void add_name_and_type(struct text *text, struct pool *pool, uint64_t index)
{
    uint64_t slot = slot_at(pool, index);
    const char *type = utf8_at(pool, high_half(slot));
    text_printf(text, "%s%s%s", utf8_at(pool, low_half(slot)), *type == '(' ? "" : ":", type);
}

static void add_member(struct text *text, struct pool *pool, uint64_t index)
{
    uint64_t slot = slot_at(pool, index);
    add_class(text, pool, low_half(slot));
    text_add_char(text, '.');
    add_name_and_type(text, pool, high_half(slot));
}

static void add_entry(struct text *text, struct pool *pool, uint64_t index)
{
    uint64_t slot = slot_at(pool, index);
    enum tag tag = tag_at(pool, index);
    switch (tag) {
    case TAG_INTEGER:
    case TAG_FLOAT:
    case TAG_LONG:
    case TAG_DOUBLE:
        text_add_value(text, pool->vm,
                       &(struct java_value){.type = "IFJD"[tag - TAG_INTEGER], .bits = slot},
                       DEFAULT_VALUE_LIMITS);
        break;
    case TAG_CLASS:
    case TAG_UNRESOLVED_CLASS:
    case TAG_CLASS_IN_ERROR:
        add_class(text, pool, index);
        break;
    case TAG_STRING:
        /* The lowest bit marks a placeholder for an object that was patched in. */
        text_printf(text, "\"%s\"", required(pool, vm_symbol_text(pool->vm, slot & ~UINT64_C(1))));
        break;
    case TAG_FIELD:
    case TAG_METHOD:
    case TAG_INTERFACE_METHOD:
        add_member(text, pool, index);
        break;
    case TAG_METHOD_HANDLE:
        add_member(text, pool, high_half(slot));
        break;
    case TAG_METHOD_TYPE:
        text_add(text, utf8_at(pool, low_half(slot)));
        break;
    case TAG_DYNAMIC:
    case TAG_INVOKE_DYNAMIC:
        add_name_and_type(text, pool, high_half(slot));
        break;
    default:
        pool->peek.failed = true;
    }
}

bool text_add_constant(struct text *text, struct vm *vm, const struct method *method,
                       const struct bytecode *instruction)
{
    struct pool pool = {vm, vm_peek(vm), method->pool};
    size_t start = text->length;
    add_entry(text, &pool, original_index(&pool, instruction));
    if (pool.peek.failed)
        text->length = start;
    return !pool.peek.failed;
}

bool method_copy_bytecodes(struct vm *vm, const struct method *method, uint8_t *code)
{
    struct pool pool = {vm, vm_peek(vm), method->pool};
    if (!peek_bytes(&pool.peek, method->bytecodes, code, method->code_size))
        return false;
    uint64_t point = peek_field(&pool.peek, method->holder->address, vm->layout.klass_breakpoints);
    for (int count = 0; point && count < BREAKPOINT_LIMIT; count++) {
        uint64_t bci = peek_field(&pool.peek, point, vm->layout.breakpoint_bci);
        uint64_t original = peek_field(&pool.peek, point, vm->layout.breakpoint_bytecode);
        const char *name =
            utf8_at(&pool, peek_field(&pool.peek, point, vm->layout.breakpoint_name));
        const char *signature =
            utf8_at(&pool, peek_field(&pool.peek, point, vm->layout.breakpoint_signature));
        if (!pool.peek.failed && name == method->name && signature == method->signature &&
            bci < method->code_size && code[bci] == BREAKPOINT_OPCODE)
            code[bci] = (uint8_t)original;
        point = peek_field(&pool.peek, point, vm->layout.breakpoint_next);
    }
    return true;
}
