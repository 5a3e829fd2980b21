#include "model/stack_table.h"

#include "base/text.h"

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

const struct call *stack_table_call(struct stack_table *table, const struct call *caller,
                                    uint32_t frame)
{
    uint64_t key = (uint64_t)frame << 32 | (caller ? caller->number : 0);
    struct call *call = map_get(&table->calls, key);
    if (!call) {
        call = ARENA_NEW(&table->arena, struct call);
        *call = (struct call){caller, frame, (uint32_t)table->calls.count + 1};
        map_put(&table->calls, key, call);
    }
    return call;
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
    map_free(&table->calls);
    arena_free(&table->arena);
}

void call_frames(const struct call *top, frame_indexes *frames)
{
    frames->count = 0;
    for (const struct call *call = top; call; call = call->caller)
        VEC_PUSH(frames, call->frame);
}
