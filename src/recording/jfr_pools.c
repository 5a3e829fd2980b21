#include "recording/jfr_pools.h"

#include <stdio.h>

#include "base/hash.h"
#include "recording/jfr_encoding.h"

enum {
    MODIFIER_NATIVE = 0x100,
    TID_LIMIT = 1 << 22,
    KEY_LIMIT = 1 << 30, /* the converter's keys have 32 bits */
};

static struct text *begin_entry(struct jfr_pools *pools, enum jfr_type type, uint64_t key)
{
    struct jfr_pool *pool = &pools->pools[type];
    pool->count++;
    jfr_add_number(&pool->entries, key);
    return &pool->entries;
}

static uint64_t next_key(struct jfr_pool *pool)
{
    return pool->last_key = pool->last_key % KEY_LIMIT + 1;
}

static void put_number(struct map *map, uint64_t key, uint64_t number)
{
    map_put(map, key, (void *)(uintptr_t)number); // NOLINT(performance-no-int-to-ptr)
}

/* Gives the key. If it is new, `entry` is where its fields go, and otherwise NULL. */
static uint64_t look_up(struct jfr_pools *pools, enum jfr_type type, const void *constant,
                        struct text **entry)
{
    struct jfr_pool *pool = &pools->pools[type];
    uint64_t key = (uintptr_t)map_get(&pool->keys, (uintptr_t)constant);
    *entry = NULL;
    if (!key) {
        key = next_key(pool);
        put_number(&pool->keys, (uintptr_t)constant, key);
        *entry = begin_entry(pools, type, key);
    }
    return key;
}

uint64_t jfr_symbol_key(struct jfr_pools *pools, const char *string)
{
    struct text *entry = NULL;
    uint64_t key = string ? look_up(pools, JFR_SYMBOL, string, &entry) : 0;
    if (entry)
        jfr_add_string(entry, string);
    return key;
}

uint64_t jfr_jvm_key(struct jfr_pools *pools, const struct jvm_info *jvm)
{
    struct text *entry;
    uint64_t key = look_up(pools, JFR_OWN_JVM, jvm, &entry);
    if (!entry)
        return key;
    char rate[32];
    snprintf(rate, sizeof rate, "%.17g", jvm->rate);
    jfr_add_number(entry, RECORDING_VERSION);
    jfr_add_number(entry, (uint64_t)jvm->target.pid);
    jfr_add_number(entry, (jvm->blind_to_kernel ? JVM_BLIND_TO_KERNEL : 0) |
                              (jvm->blind_to_pauses ? JVM_BLIND_TO_PAUSES : 0) |
                              (jvm->approximate ? JVM_APPROXIMATE : 0));
    const char *strings[] = {jvm->target.java_version, jvm->title, mode_facts(jvm->mode).name,
                             jvm->engine, rate};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        jfr_add_string(entry, strings[i]);
    return key;
}

/* The converter shows a key as the tid, so it is that unless another thread or name has had it. */
static uint64_t choose_thread_key(struct jfr_pools *pools, const struct event_thread *thread)
{
    uint64_t tid = (uint64_t)thread->tid;
    uint64_t identity =
        hash_mix(hash_bytes(thread->name, strlen(thread->name)), (uint64_t)thread->java_id) | 1;
    uint64_t earlier = (uintptr_t)map_get(&pools->earlier_tid_owners, tid);
    if (thread->is_virtual || !tid || tid >= TID_LIMIT || map_get(&pools->tid_owners, tid) ||
        (earlier && earlier != identity))
        return TID_LIMIT + next_key(&pools->pools[JFR_THREAD]);
    put_number(&pools->tid_owners, tid, identity);
    return tid;
}

uint64_t jfr_thread_key(struct jfr_pools *pools, const struct event_thread *thread)
{
    struct map *keys = &pools->pools[JFR_THREAD].keys;
    uint64_t key = (uintptr_t)map_get(keys, (uintptr_t)thread);
    if (key)
        return key;
    key = choose_thread_key(pools, thread);
    put_number(keys, (uintptr_t)thread, key);
    struct text *entry = begin_entry(pools, JFR_THREAD, key);
    jfr_add_string(entry, thread->name);
    jfr_add_number(entry, (uint64_t)thread->tid);
    jfr_add_string(entry, thread->java_id || thread->is_virtual ? thread->name : NULL);
    jfr_add_number(entry, (uint64_t)thread->java_id);
    jfr_add_number(entry, thread->is_virtual);
    entry = begin_entry(pools, JFR_OWN_THREAD, key);
    jfr_add_number(entry, jfr_jvm_key(pools, thread->jvm));
    jfr_add_number(entry, (uint64_t)thread->nid);
    return key;
}

static const char *file_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

/* As with async-profiler, a library stands in for the class of a native frame. */
static uint64_t class_key(struct jfr_pools *pools, const struct location *frame)
{
    const char *name = frame->class_name ? frame->class_name : file_name(frame->library);
    struct text *entry;
    uint64_t key = look_up(pools, JFR_CLASS, name, &entry);
    if (!entry)
        return key;
    char *slashed = alloc_string(name ? name : "");
    for (char *dot = slashed; frame->class_name && (dot = strchr(dot, '.'));)
        *dot = '/';
    uint64_t symbol = next_key(&pools->pools[JFR_SYMBOL]);
    jfr_add_string(begin_entry(pools, JFR_SYMBOL, symbol), slashed);
    free(slashed);
    const uint64_t fields[] = {0, symbol, 0, 0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        jfr_add_number(entry, fields[i]);
    return key;
}

uint64_t jfr_class_key(struct jfr_pools *pools, const char *name)
{
    return name ? class_key(pools, &(struct location){.class_name = name}) : 0;
}

static void add_method(struct jfr_pools *pools, uint64_t key, const struct location *frame)
{
    const char *name = frame->method_name ? frame->method_name : frame->short_symbol;
    if (!name)
        name = frame->library ? file_name(frame->library) : "[unknown]";
    struct text *entry = begin_entry(pools, JFR_METHOD, key);
    jfr_add_number(entry, class_key(pools, frame));
    jfr_add_number(entry, jfr_symbol_key(pools, name));
    jfr_add_number(entry, jfr_symbol_key(pools, frame->signature ? frame->signature : "()V"));
    jfr_add_number(entry, frame->native_method || !frame->class_name ? MODIFIER_NATIVE : 0);
    jfr_add_number(entry, frame->hidden);
}

static void add_own_frame(struct jfr_pools *pools, uint64_t key, const struct location *frame)
{
    uint64_t flags = 0;
    for (size_t i = 0; i < COUNT_OF(jfr_frame_flags); i++)
        flags |= (uint64_t)((const char *)frame)[jfr_frame_flags[i]] << i;
    const uint64_t numbers[] = {frame->kind,           flags,
                                (uint32_t)frame->tier, (uint32_t)frame->line,
                                (uint32_t)frame->bci,  (uint32_t)frame->compile_id,
                                frame->offset,         frame->pc};
    struct text *entry = begin_entry(pools, JFR_OWN_FRAME, key);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        jfr_add_number(entry, numbers[i]);
    for (size_t i = 0; i < COUNT_OF(jfr_frame_strings); i++) {
        const char *string;
        memcpy(&string, (const char *)frame + jfr_frame_strings[i].offset, sizeof string);
        jfr_add_number(entry, jfr_symbol_key(pools, string));
    }
}

/* Each frame has a Method to itself, whose key then leads to all that JFR has no field for. */
static uint64_t method_key(struct jfr_pools *pools, uint32_t frame)
{
    while (pools->method_of_frame.count <= frame)
        VEC_PUSH(&pools->method_of_frame, 0);
    uint32_t *key = &pools->method_of_frame.items[frame];
    if (!*key) {
        *key = (uint32_t)next_key(&pools->pools[JFR_METHOD]);
        add_method(pools, *key, pools->table->frames.items[frame]);
        add_own_frame(pools, *key, pools->table->frames.items[frame]);
    }
    return *key;
}

static enum jfr_frame_type frame_type(const struct location *frame)
{
    if (frame->kind == LOCATION_INTERPRETED)
        return FRAME_TYPE_INTERPRETED;
    if (frame->kind == LOCATION_KERNEL)
        return FRAME_TYPE_KERNEL;
    if (frame->kind != LOCATION_COMPILED)
        return frame->in_vm ? FRAME_TYPE_CPP : FRAME_TYPE_NATIVE;
    if (frame->inlined)
        return FRAME_TYPE_INLINED;
    return frame->tier >= 1 && frame->tier <= 3 ? FRAME_TYPE_C1 : FRAME_TYPE_COMPILED;
}

uint64_t jfr_stack_key(struct jfr_pools *pools, const struct stack_trace *stack)
{
    struct text *entry;
    uint64_t key = look_up(pools, JFR_STACK_TRACE, stack, &entry);
    if (!entry)
        return key;
    size_t depth = 0;
    for (const struct call *call = stack->top; call; call = call->caller)
        depth++;
    jfr_add_number(entry, stack->incomplete_reason != NULL);
    jfr_add_number(entry, depth);
    for (const struct call *call = stack->top; call; call = call->caller) {
        const struct location *frame = pools->table->frames.items[call->frame];
        jfr_add_number(entry, method_key(pools, call->frame));
        jfr_add_number(entry, (uint32_t)frame->line);
        jfr_add_number(entry, frame->bci > 0 ? (uint64_t)frame->bci : 0);
        jfr_add_number(entry, frame_type(frame));
    }
    if (stack->incomplete_reason)
        jfr_add_number(begin_entry(pools, JFR_OWN_STACK, key),
                       jfr_symbol_key(pools, stack->incomplete_reason));
    return key;
}

void jfr_pools_begin_chunk(struct jfr_pools *pools)
{
    for (size_t type = 0; type < COUNT_OF(pools->pools); type++)
        map_free(&pools->pools[type].keys);
    pools->method_of_frame.count = 0;
    map_free(&pools->earlier_tid_owners);
    pools->earlier_tid_owners = pools->tid_owners;
    pools->tid_owners = (struct map){0};
    for (size_t i = 0; i < FRAME_TYPE_COUNT; i++)
        jfr_add_string(begin_entry(pools, JFR_FRAME_TYPE, i), jfr_frame_types[i]);
    for (size_t i = 0; i < JFR_STATE_COUNT; i++)
        jfr_add_string(begin_entry(pools, JFR_THREAD_STATE, i + 1), jfr_states[i].name);
}

bool jfr_add_checkpoint(struct text *text, struct jfr_pools *pools, uint64_t distance)
{
    size_t filled = 0; /* the JDK refuses an empty pool */
    for (size_t type = 0; type < COUNT_OF(pools->pools); type++)
        filled += pools->pools[type].count > 0;
    if (!filled)
        return false;
    /* Its type, time, duration, the way to the last one, its kind, and the number of pools. */
    const uint64_t start[] = {JFR_CHECKPOINT_ID, 0, 0, -distance, 0, filled};
    AUTO_TEXT struct text body = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        jfr_add_number(&body, start[i]);
    for (size_t type = 0; type < COUNT_OF(pools->pools); type++) {
        struct jfr_pool *pool = &pools->pools[type];
        if (pool->count) {
            jfr_add_number(&body, type);
            jfr_add_number(&body, pool->count);
            text_add_bytes(&body, pool->entries.data, pool->entries.length);
        }
        pool->count = pool->entries.length = 0;
    }
    jfr_add_record(text, &body);
    return true;
}

void jfr_pools_free(struct jfr_pools *pools)
{
    for (size_t type = 0; type < COUNT_OF(pools->pools); type++) {
        map_free(&pools->pools[type].keys);
        text_free(&pools->pools[type].entries);
    }
    VEC_FREE(&pools->method_of_frame);
    map_free(&pools->tid_owners);
    map_free(&pools->earlier_tid_owners);
}
