#include "dump/unmounted.h"

#include "base/cleanup.h"
#include "base/hash.h"
#include "dump/mounted.h"
#include "dump/outside/outside.h"
#include "dump/threads/frames.h"
#include "hotspot/heap/gc_counts.h"
#include "hotspot/loom/thread_containers.h"
#include "hotspot/loom/virtual_thread.h"
#include "hotspot/threads/java_threads.h"
#include "stack/virtual.h"

enum {
    BATCH_SIZE = 128,
    BATCHES_PER_EPOCH = 64,
    READING_LIMIT = 4, /* of a thread that keeps changing */
    LISTING_LIMIT = 8, /* while collections keep moving the threads */
};

/* Walks an unmounted thread, and gives a digest of what it found. */
static uint64_t walk_unmounted(struct vm *vm, struct listed_thread listed, struct stack *stack)
{
    struct object object;
    int64_t id = 0;
    uint32_t status = 0;
    stack->frames.count = 0;
    stack->end = object_at(vm, listed.object.address, &object) &&
                         virtual_thread_id(vm, object, &id) && id == listed.id &&
                         virtual_thread_status(vm, object, &status)
                     ? virtual_thread_frames(vm, object, &stack->frames)
                     : WALK_CONTINUATION;
    uint64_t digest = hash_mix(status, stack->end);
    VEC_EACH(&stack->frames, frame)
        digest = hash_mix(hash_mix(hash_mix(digest, frame->pc), frame->sp),
                          (uintptr_t)frame->method + (uint64_t)frame->bci);
    return digest;
}

static void set_unmounted(struct dump_builder *builder, struct dump_thread *thread,
                          uint64_t address, const struct stack *stack)
{
    struct object object;
    int64_t id;
    *capture_of(builder, thread) = (struct thread_capture){0};
    *thread =
        (struct dump_thread){.thread = {.java_id = thread->thread.java_id, .is_virtual = true},
                             .selected = thread->selected};
    if (object_at(builder->inspection->vm, address, &object) &&
        virtual_thread_id(builder->inspection->vm, object, &id) && id == thread->thread.java_id)
        thread_describe_virtual(builder->inspection, object, &thread->thread, &builder->dump.arena);
    dump_mark_captured(builder, thread);
    dump_set_stack(builder, thread, stack, NULL);
    read_outside_wait(builder, (size_t)(thread - builder->dump.threads.items), NULL);
    if (stack->end == WALK_NOT_CAPTURED)
        thread->incomplete_reason = "mounted, but not seen on a carrier";
    if (thread->thread.status & STATUS_TERMINATED)
        thread->captured = thread->selected = false;
}

static struct dump_thread *thread_of(struct dump_builder *builder,
                                     const struct listed_thread *listed)
{
    size_t index = dump_virtual_index(builder, listed->id);
    return thread_at(builder, index);
}

/* Nothing stops a thread from running while it is read, so two readings must agree. */
static void read_batch(struct dump_builder *builder, struct listed_thread *batch, size_t count,
                       struct stack *stack)
{
    struct vm *vm = builder->inspection->vm;
    bool live = vm->target->live;
    uint64_t digests[BATCH_SIZE] = {0};
    for (size_t i = 0; live && i < count; i++)
        digests[i] = walk_unmounted(vm, batch[i], stack);
    for (int reading = 1; count > 0; reading++) {
        size_t unsettled = 0;
        target_forget_pages(vm->target);
        for (size_t i = 0; i < count; i++) {
            struct listed_thread listed = batch[i];
            uint64_t digest = walk_unmounted(vm, listed, stack);
            bool changed = live && digest != digests[i];
            if (live && reading < READING_LIMIT && (changed || stack->end != WALK_COMPLETE)) {
                batch[i] = batch[unsettled];
                batch[unsettled] = listed;
                digests[unsettled++] = digest;
                continue;
            }
            if (changed) {
                stack->frames.count = 0;
                stack->end = WALK_CONTINUATION_CHANGED;
            }
            set_unmounted(builder, thread_of(builder, &listed), listed.object.address, stack);
        }
        count = unsettled;
    }
}

/*
 * Most collections leave parked threads where they are, and frames that read the same twice can be
 * believed in any case. What cannot be read has probably moved, and is tried again.
 */
static bool needs_reading(const struct dump_builder *builder, const struct dump_thread *thread)
{
    return !thread->captured ||
           (!thread->partner &&
            (capture_of(builder, thread)->end == WALK_CONTINUATION || !thread->thread.name ||
             (capture_of(builder, thread)->heap_moved && builder->options.locals &&
              thread->selected)));
}

/* Gives whether any of them still needs reading. */
static bool read_threads(struct dump_builder *builder, const struct listed_thread *threads,
                         size_t total)
{
    struct vm *vm = builder->inspection->vm;
    struct stack stack = {0};
    struct listed_thread batch[BATCH_SIZE];
    bool some_left = false;
    for (size_t next = 0, batches = 0; next < total;) {
        size_t count = 0;
        for (; next < total && count < BATCH_SIZE; next++)
            if (needs_reading(builder, thread_of(builder, &threads[next])))
                batch[count++] = threads[next];
        struct gc_counts before = gc_counts_now(vm);
        if (batches++ % BATCHES_PER_EPOCH == 0)
            inspection_advance(builder->inspection);
        read_batch(builder, batch, count, &stack);
        bool collected = collected_since(vm, before);
        for (size_t i = 0; i < count; i++) {
            struct dump_thread *thread = thread_of(builder, &batch[i]);
            dump_note_collection(builder, thread, collected);
            some_left |= thread->captured && needs_reading(builder, thread);
        }
    }
    stack_free(&stack);
    return some_left;
}

static int by_id(const void *left, const void *right)
{
    int64_t a = ((const struct listed_thread *)left)->id;
    int64_t b = ((const struct listed_thread *)right)->id;
    return (a > b) - (a < b);
}

/* They are read in order of address, but shown in order of id. */
static void make_places(struct dump_builder *builder, const struct virtual_listing *listing)
{
    size_t count = listing->threads.count;
    if (!count)
        return;
    AUTO_FREE struct listed_thread *sorted = alloc_zeroed(count, sizeof *sorted);
    memcpy(sorted, listing->threads.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_id);
    for (size_t i = 0; i < count; i++)
        dump_virtual_index(builder, sorted[i].id);
}

static void list(struct dump_builder *builder, struct virtual_listing *listing)
{
    struct vm *vm = builder->inspection->vm;
    VEC(struct object) platform_threads = {0};
    builder->collections_at_listing = gc_counts_now(vm).count;
    target_forget_pages(vm->target);
    VEC_EACH(&builder->dump.threads, thread) {
        struct object object;
        if (!thread->thread.is_virtual && thread->thread.java_thread &&
            java_thread_object(vm, thread->thread.java_thread, NULL, &object))
            VEC_PUSH(&platform_threads, object);
    }
    list_virtual_threads(vm, platform_threads.items, platform_threads.count, listing);
    VEC_FREE(&platform_threads);
}

void dump_add_unmounted(struct dump_builder *builder)
{
    struct vm *vm = builder->inspection->vm;
    struct virtual_listing listing = {0};
    if (!vm)
        return;
    bool again = true;
    for (int round = 1; again && round <= (vm->target->live ? LISTING_LIMIT : 1); round++) {
        struct gc_counts before = gc_counts_now(vm);
        list(builder, &listing);
        /* Moves can hide a thread without a sign, but hardly the same one twice. */
        again =
            listing.damaged ||
            (round == 1 && (collected_since(vm, before) || vm_heap(vm)->collector == COLLECTOR_Z));
        make_places(builder, &listing);
        again |= read_threads(builder, listing.threads.items, listing.threads.count);
    }
    if (!listing.tracks_all)
        builder->virtual_gap =
            "the JVM runs with jdk.trackAllThreads=false: virtual threads that no "
            "executor started are missing, unless they are mounted";
    else if (listing.damaged)
        builder->virtual_gap =
            "the heap was being collected, or is damaged: some unmounted virtual "
            "threads may be missing";
    VEC_FREE(&listing.threads);
}

/* The old copy of a thread that has moved would look as if it never ran again. */
static void follow_moves(struct dump_builder *builder)
{
    struct vm *vm = builder->inspection->vm;
    if (vm_heap(vm)->collector == COLLECTOR_PLAIN &&
        gc_counts_now(vm).count == builder->collections_at_listing)
        return;
    struct virtual_listing listing = {0};
    list(builder, &listing);
    VEC_EACH(&listing.threads, listed)
        if (map_get(&builder->virtual_threads, (uint64_t)listed->id))
            thread_of(builder, listed)->thread.object = listed->object.address;
    VEC_FREE(&listing.threads);
}

void dump_reread_unmounted(struct dump_builder *builder, const size_t *indexes, size_t count)
{
    VEC(struct listed_thread) threads = {0};
    for (size_t i = 0; i < count; i++) {
        struct dump_thread *thread = thread_at(builder, indexes[i]);
        if (!thread->thread.is_virtual || thread->partner || !thread->thread.java_id)
            continue;
        if (!threads.count)
            follow_moves(builder);
        thread->captured = false;
        VEC_PUSH(&threads, {{.address = thread->thread.object}, thread->thread.java_id});
    }
    read_threads(builder, threads.items, threads.count);
    VEC_FREE(&threads);
}
