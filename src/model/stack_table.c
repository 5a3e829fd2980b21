#include "model/stack_table.h"

#include "base/text.h"

enum {
    CALLS_PER_BLOCK = 1024
};

const char *stack_table_string(struct stack_table *table, const char *string)
{
    return string ? intern_string(&table->strings, string) : NULL;
}

const char *stack_table_class_name(struct stack_table *table, const char *name, size_t length)
{
    AUTO_TEXT struct text dotted = {0};
    for (size_t i = 0; i < length; i++) {
        bool before_digit = i + 1 < length && name[i + 1] >= '0' && name[i + 1] <= '9';
        text_add_bytes(&dotted, name[i] == '/' && !before_digit ? "." : name + i, 1);
    }
    return stack_table_string(table, text_string(&dotted));
}

static void copy_java_part(struct stack_table *table, const struct location *from,
                           struct location *to)
{
    to->class_name = stack_table_string(table, from->class_name);
    to->method_name = stack_table_string(table, from->method_name);
    to->signature = stack_table_string(table, from->signature);
    to->module = stack_table_string(table, from->module);
    to->module_version = stack_table_string(table, from->module_version);
    to->bci = from->bci;
    to->native_method = from->native_method;
    to->hidden = from->hidden;
    to->tier = from->tier;
    to->compiler = stack_table_string(table, from->compiler);
}

static void copy_native_part(struct stack_table *table, const struct location *from,
                             struct location *to)
{
    to->symbol = stack_table_string(table, from->symbol);
    to->short_symbol = stack_table_string(table, from->short_symbol);
    to->library = stack_table_string(table, from->library);
    to->build_id = stack_table_string(table, from->build_id);
    to->offset = from->offset;
    to->in_vm = from->in_vm;
}

/*
 * The copy is its own key, so its padding is zeroed. It leaves out what changes each time that a
 * method is compiled, or else one call would be a new frame after every compilation.
 */
uint32_t stack_table_frame(struct stack_table *table, const struct location *location)
{
    struct location copy;
    memset(&copy, 0, sizeof copy);
    copy.kind = location->kind;
    copy.inlined = location->inlined;
    copy.approximate = location->approximate;
    copy.file = stack_table_string(table, location->file);
    copy.line = location->line;
    copy_java_part(table, location, &copy);
    copy_native_part(table, location, &copy);
    if (table->keeps_addresses) {
        copy.pc = location->pc;
        copy.compile_id = location->compile_id;
    }

    const struct location *frame = intern_bytes(&table->locations, &copy, sizeof copy);
    if (intern_number(frame) == table->frames.count)
        VEC_PUSH(&table->frames, frame);
    return intern_number(frame);
}

static struct call *call_numbered(const struct call_set *set, size_t number)
{
    return &set->blocks.items[(number - 1) / CALLS_PER_BLOCK][(number - 1) % CALLS_PER_BLOCK];
}

/*
 * Gives the slot that holds the call, or else the empty one where it belongs. A number is less than
 * the capacity, so a slot's higher bits hold a `tag` from the hash, which spares most comparisons.
 */
static uint32_t *call_slot(const struct call_set *set, const struct call *caller, uint32_t frame,
                           uint32_t *tag)
{
    uint32_t mask = (uint32_t)(set->capacity - 1);
    uint32_t hash = (uint32_t)(((uint64_t)(uintptr_t)caller * 0x9e3779b97f4a7c15 + frame) *
                                   0x9e3779b97f4a7c15 >>
                               32);
    *tag = hash & ~mask;
    for (;; hash++) {
        uint32_t *slot = &set->slots[hash & mask];
        if (!*slot)
            return slot;
        if ((*slot & ~mask) != *tag)
            continue;
        const struct call *call = call_numbered(set, *slot & mask);
        if (call->caller == caller && call->frame == frame)
            return slot;
    }
}

static void grow_slots(struct call_set *set)
{
    free(set->slots);
    set->capacity = set->capacity ? 2 * set->capacity : CALLS_PER_BLOCK;
    set->slots = alloc_zeroed(set->capacity, sizeof *set->slots);
    for (size_t number = 1; number <= set->count; number++) {
        const struct call *call = call_numbered(set, number);
        uint32_t tag;
        uint32_t *slot = call_slot(set, call->caller, call->frame, &tag);
        *slot = tag | call->number;
    }
}

const struct call *stack_table_call(struct stack_table *table, const struct call *caller,
                                    uint32_t frame)
{
    struct call_set *set = &table->calls;
    if (4 * set->count >= 3 * set->capacity)
        grow_slots(set);
    uint32_t tag;
    uint32_t *slot = call_slot(set, caller, frame, &tag);
    if (!*slot) {
        if (set->count % CALLS_PER_BLOCK == 0)
            VEC_PUSH(&set->blocks, alloc_bytes(CALLS_PER_BLOCK * sizeof(struct call)));
        uint32_t number = (uint32_t)++set->count;
        *call_numbered(set, number) = (struct call){caller, frame, number};
        *slot = tag | number;
    }
    return call_numbered(set, *slot ^ tag);
}

const struct stack_trace *stack_table_stack(struct stack_table *table, const struct call *top,
                                            const char *incomplete_reason)
{
    struct stack_trace stack = {top, stack_table_string(table, incomplete_reason)};
    return intern_bytes(&table->stacks, &stack, sizeof stack);
}

const struct jvm_info *stack_table_jvm(struct stack_table *table, const struct jvm_info *jvm)
{
    struct jvm_info copy;
    memset(&copy, 0, sizeof copy);
    copy.target.live = jvm->target.live;
    copy.target.pid = jvm->target.pid;
    copy.target.java_version = stack_table_string(table, jvm->target.java_version);
    copy.title = stack_table_string(table, jvm->title);
    copy.mode = jvm->mode;
    copy.engine = stack_table_string(table, jvm->engine);
    copy.rate = jvm->rate;
    copy.blind_to_kernel = jvm->blind_to_kernel;
    copy.blind_to_pauses = jvm->blind_to_pauses;
    copy.approximate = jvm->approximate;
    return intern_bytes(&table->jvms, &copy, sizeof copy);
}

const struct event_thread *stack_table_thread(struct stack_table *table,
                                              const struct event_thread *thread)
{
    struct event_thread copy;
    memset(&copy, 0, sizeof copy);
    copy.jvm = thread->jvm;
    copy.name = stack_table_string(table, thread->name);
    copy.tid = thread->tid;
    copy.nid = thread->nid;
    copy.java_id = thread->is_virtual ? 0 : thread->java_id;
    copy.is_virtual = thread->is_virtual;
    return intern_bytes(&table->threads, &copy, sizeof copy);
}

size_t stack_table_bytes(const struct stack_table *table)
{
    size_t entries = table->calls.count + intern_count(&table->stacks) +
                     intern_count(&table->threads) + intern_count(&table->strings);
    return entries * (sizeof(struct event_thread) + 2 * sizeof(struct map_entry)) +
           table->frames.count * sizeof(struct location);
}

void stack_table_clear(struct stack_table *table)
{
    struct intern_pool *pools[] = {&table->strings, &table->locations, &table->stacks,
                                   &table->threads, &table->jvms};
    for (size_t i = 0; i < COUNT_OF(pools); i++)
        intern_free(pools[i]);
    VEC_FREE(&table->frames);
    VEC_EACH(&table->calls.blocks, block)
        free(*block);
    VEC_FREE(&table->calls.blocks);
    free(table->calls.slots);
    table->calls = (struct call_set){0};
}

void call_frames(const struct call *top, frame_indexes *frames)
{
    frames->count = 0;
    for (const struct call *call = top; call; call = call->caller)
        VEC_PUSH(frames, call->frame);
}
