#include "dump/history.h"

#include "base/clock.h"
#include "base/hash.h"
#include "dump/capture.h"
#include "model/activity.h"

enum {
    LOOKS = 8,
    FOLLOWED_LIMIT = 64,
    METHOD_LIMIT = 32,
    /* A blocked thread may wake now and then, to look at its lock. */
    UNMOVED_CPU_SHARE = 200,
};

struct record {
    uint64_t stack_hash;
    uint64_t cpu_ns;

    /* While every look finds it running */
    bool followed;
    const struct frame *frames; /* of the last look */
    size_t frame_count;
    struct text stack;
    uint64_t heap_epoch;
    size_t held_frames;
    const char *places[LOOKS + 1];
    unsigned place_count;
    uint64_t methods[METHOD_LIMIT];
    unsigned method_count;
};

struct history {
    struct dump_builder builder;
    struct map records; /* by key_of */
    uint64_t started_ns;
};

static uint64_t key_of(const struct dump_thread *thread)
{
    return thread->thread.is_virtual ? ~(uint64_t)thread->thread.java_id
                                     : (uint64_t)thread->thread.tid;
}

static uint64_t cpu_of(const struct dump *dump, const struct dump_thread *thread)
{
    return thread->thread.is_virtual && thread->partner ? dump_partner(dump, thread)->cpu_ns
                                                        : thread->cpu_ns;
}

/* Of the Java frames alone, since one wait may loop through several native ones. */
static uint64_t stack_hash(const struct dump_thread *thread)
{
    uint64_t hash = 0;
    for (struct java_cursor cursor = {0}; next_java_location(thread, &cursor);)
        hash = hash_mix(hash_mix(hash, (uintptr_t)cursor.location->method_name),
                        (uint64_t)cursor.location->bci);
    return hash;
}

static bool is_at_work(const struct dump_thread *thread)
{
    return thread->thread.state == STATE_RUNNABLE && !thread->locks.wait &&
           !thread->incomplete_reason && !is_carrier(thread) &&
           thread->thread.vm_state != THREAD_BLOCKED &&
           next_java_location(thread, &(struct java_cursor){0});
}

/* The lowest address from which the two copies of a stack agree up to its base. */
static uint64_t unchanged_from(const struct text *before, const struct snapshot *now)
{
    size_t same = 0;
    while (same < before->length && same < now->stack_size &&
           (uint8_t)before->data[before->length - 1 - same] ==
               now->stack[now->stack_size - 1 - same])
        same++;
    return now->stack_address + now->stack_size - same;
}

/*
 * A caller that stands at the same call may have made it anew, but its variables would show that.
 * They change too when a collection moves their objects, and are then not compared.
 */
static size_t count_held_frames(const struct record *record, const struct thread_capture *capture,
                                size_t count)
{
    uint64_t steady = capture->heap_epoch == record->heap_epoch
                          ? unchanged_from(&record->stack, capture->snapshot)
                          : 0;
    size_t callers = 0;
    for (; callers + 1 < count && callers + 1 < record->frame_count; callers++) {
        const struct frame *now = &capture->frames[count - 1 - callers];
        const struct frame *before = &record->frames[record->frame_count - 1 - callers];
        if (now->pc != before->pc || now->sp != before->sp || now->bci != before->bci ||
            (now->sp < steady && !(now->flags & FRAME_IN_HEAP)))
            break;
    }
    return callers + 1;
}

/* Counts those in the frames that came and went, and in the innermost one that stayed. */
static void count_methods(struct record *record, const struct dump_thread *thread, size_t held)
{
    for (struct java_cursor cursor = {0}; next_java_location(thread, &cursor) &&
                                          cursor.frame + held <= thread->frame_count &&
                                          record->method_count < METHOD_LIMIT;) {
        const struct location *method = cursor.location;
        if (origin_of(method) <= ORIGIN_JDK)
            continue;
        uint64_t key = hash_mix(hash_bytes(method->class_name, strlen(method->class_name)),
                                (uintptr_t)method->method_name);
        size_t known = 0;
        for (record->methods[record->method_count] = key; record->methods[known] != key;)
            known++;
        record->method_count += known == record->method_count;
    }
}

static void follow(struct record *record, const struct dump_builder *builder,
                   const struct dump_thread *thread)
{
    const struct thread_capture *capture = capture_of(builder, thread);
    /* A safepoint or a frame in the making says nothing about whether the call goes on. */
    if (thread->thread.state == STATE_RUNNABLE && !thread->locks.wait && !is_at_work(thread))
        return;
    record->followed &= is_at_work(thread) && capture->snapshot;
    if (!record->followed)
        return;
    size_t held =
        record->frames ? count_held_frames(record, capture, thread->frame_count) : SIZE_MAX;
    record->held_frames = held < record->held_frames ? held : record->held_frames;
    if (record->frames)
        count_methods(record, thread, record->held_frames);
    record->frames = capture->frames;
    record->frame_count = thread->frame_count;
    record->heap_epoch = capture->heap_epoch;
    record->stack.length = 0;
    text_add_bytes(&record->stack, capture->snapshot->stack, capture->snapshot->stack_size);

    const struct location *own = place_of(thread).own;
    record->places[record->place_count] = own ? own->method_name : NULL;
    size_t known = 0;
    while (record->places[known] != record->places[record->place_count])
        known++;
    record->place_count += known == record->place_count && known < LOOKS;
}

static void take_first_look(struct history *history, index_list *running)
{
    struct dump_builder *builder = &history->builder;
    thread_list threads = {0};
    struct error ignored; /* the dump will meet it too */
    threads_list(builder->inspection, &threads, &ignored);
    VEC_EACH(&threads, thread)
        VEC_PUSH(running, builder_add_thread(builder, *thread));
    VEC_FREE(&threads);
    dump_capture(builder, running->items, running->count);
    running->count = 0;
    for (size_t i = 0; i < builder->dump.threads.count; i++) {
        const struct dump_thread *thread = thread_at(builder, i);
        struct record *record = ARENA_NEW(&builder->dump.arena, struct record);
        *record = (struct record){stack_hash(thread), cpu_of(&builder->dump, thread),
                                  .held_frames = SIZE_MAX};
        map_put(&history->records, key_of(thread), record);
        record->followed =
            thread->thread.state == STATE_RUNNABLE && !thread->locks.wait && !is_carrier(thread) &&
            next_java_location(thread, &(struct java_cursor){0}) && running->count < FOLLOWED_LIMIT;
        if (record->followed)
            VEC_PUSH(running, i);
    }
}

struct history *history_watch(struct inspection *inspection, const struct dump_options *options,
                              struct vitals_watch *watch)
{
    struct history *history = NEW(struct history);
    struct dump_builder *builder = &history->builder;
    *builder = (struct dump_builder){inspection, .options.may_stop = options->may_stop};
    uint64_t start = monotonic_ns();
    index_list running = {0};
    take_first_look(history, &running);
    history->started_ns = monotonic_ns();
    builder->options.keep_snapshots = true;
    for (uint64_t look = 1; look < LOOKS; look++) {
        vitals_watch_sleep(watch, inspection->vm, start + options->watch_ns / LOOKS * look);
        dump_capture(builder, running.items, running.count);
        size_t kept = 0;
        VEC_EACH(&running, index) {
            struct record *record = map_get(&history->records, key_of(thread_at(builder, *index)));
            follow(record, builder, thread_at(builder, *index));
            if (record->followed)
                running.items[kept++] = *index;
        }
        running.count = kept;
    }
    VEC_FREE(&running);
    vitals_watch_sleep(watch, inspection->vm, history->started_ns + options->watch_ns);
    inspection_advance(inspection);
    return history;
}

/* The dump keeps no copies of its stacks, so its own look is compared by frames alone. */
static void apply_to_running(struct record *record, const struct dump_builder *builder,
                             struct dump_thread *thread)
{
    struct thread_capture capture = *capture_of(builder, thread);
    if (!record->followed || record->held_frames == SIZE_MAX || thread->locks.wait ||
        thread->incomplete_reason)
        return;
    capture.heap_epoch = ~record->heap_epoch;
    size_t held = count_held_frames(record, &capture, thread->frame_count);
    thread->history.never_slept = true;
    thread->history.held_frames = held < record->held_frames ? held : record->held_frames;
    thread->history.places = record->place_count;
    count_methods(record, thread, thread->history.held_frames);
    thread->history.methods = record->method_count;
}

void history_apply(struct history *history, struct dump_builder *builder)
{
    struct dump *dump = &builder->dump;
    if (!history)
        return;
    VEC_EACH(&dump->threads, thread) {
        struct record *record = map_get(&history->records, key_of(thread));
        if (!record || !thread->captured || !thread->thread.tid ||
            cpu_of(dump, thread) < record->cpu_ns)
            continue;
        thread->history.cpu_ns = cpu_of(dump, thread) - record->cpu_ns;
        thread->history.unmoved = record->stack_hash == stack_hash(thread) && thread->frame_count &&
                                  thread->history.cpu_ns <= dump->watched_ns / UNMOVED_CPU_SHARE;
        apply_to_running(record, builder, thread);
    }
    MAP_EACH(&history->records, entry)
        text_free(&((struct record *)entry->value)->stack);
    map_free(&history->records);
    dump_builder_free(&history->builder);
    free(history);
}
