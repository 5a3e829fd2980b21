#include "dump/unmounted.h"

#include "base/cleanup.h"
#include "base/hash.h"
#include "dump/mounted.h"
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

static void set_unmounted(struct dump *dump, struct dump_thread *thread, uint64_t address,
                          const struct stack *stack)
{
    struct object object;
    int64_t id;
    *thread =
        (struct dump_thread){.thread = {.java_id = thread->thread.java_id, .is_virtual = true},
                             .selected = thread->selected};
    if (object_at(dump->inspection->vm, address, &object) &&
        virtual_thread_id(dump->inspection->vm, object, &id) && id == thread->thread.java_id)
        thread_describe_virtual(dump->inspection, object, &thread->thread, &dump->arena);
    dump_mark_captured(dump, thread);
    dump_set_stack(dump, thread, stack, NULL);
    if (stack->end == WALK_NOT_CAPTURED)
        thread->incomplete_reason = "mounted, but not seen on a carrier";
    if (thread->thread.status & STATUS_TERMINATED)
        thread->captured = thread->selected = false;
}

static struct dump_thread *place_of(struct dump *dump, const struct listed_thread *listed)
{
    size_t index = dump_virtual_index(dump, listed->id);
    return &dump->threads.items[index];
}

/* Nothing stops a thread from running while it is read, so two readings must agree. */
static void read_batch(struct dump *dump, struct listed_thread *batch, size_t count,
                       struct stack *stack)
{
    struct vm *vm = dump->inspection->vm;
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
            set_unmounted(dump, place_of(dump, &listed), listed.object.address, stack);
        }
        count = unsettled;
    }
}

/*
 * Most collections leave parked threads where they are, and frames that read the same twice can be
 * believed in any case. What cannot be read has probably moved, and is tried again.
 */
static bool needs_reading(const struct dump *dump, const struct dump_thread *thread)
{
    return !thread->captured ||
           (!thread->partner && (thread->end == WALK_CONTINUATION || !thread->thread.name ||
                                 (thread->heap_moved && dump->options.locals && thread->selected)));
}

/* Gives whether any of them still needs reading. */
static bool read_threads(struct dump *dump, const struct listed_thread *threads, size_t total)
{
    struct vm *vm = dump->inspection->vm;
    struct stack stack = {0};
    struct listed_thread batch[BATCH_SIZE];
    bool some_left = false;
    for (size_t next = 0, batches = 0; next < total;) {
        size_t count = 0;
        for (; next < total && count < BATCH_SIZE; next++)
            if (needs_reading(dump, place_of(dump, &threads[next])))
                batch[count++] = threads[next];
        struct gc_counts before = gc_counts_now(vm);
        if (batches++ % BATCHES_PER_EPOCH == 0)
            inspection_advance(dump->inspection);
        read_batch(dump, batch, count, &stack);
        bool collected = collected_since(vm, before);
        for (size_t i = 0; i < count; i++) {
            struct dump_thread *thread = place_of(dump, &batch[i]);
            dump_note_collection(dump, thread, collected);
            some_left |= thread->captured && needs_reading(dump, thread);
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
static void make_places(struct dump *dump, const struct virtual_listing *listing)
{
    size_t count = listing->threads.count;
    if (!count)
        return;
    AUTO_FREE struct listed_thread *sorted = alloc_zeroed(count, sizeof *sorted);
    memcpy(sorted, listing->threads.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_id);
    for (size_t i = 0; i < count; i++)
        dump_virtual_index(dump, sorted[i].id);
}

static void list(struct dump *dump, struct virtual_listing *listing)
{
    struct vm *vm = dump->inspection->vm;
    VEC(struct object) platform_threads = {0};
    dump->collections_at_listing = gc_counts_now(vm).count;
    target_forget_pages(vm->target);
    VEC_EACH(&dump->threads, thread) {
        struct object object;
        if (!thread->thread.is_virtual && thread->thread.java_thread &&
            java_thread_object(vm, thread->thread.java_thread, NULL, &object))
            VEC_PUSH(&platform_threads, object);
    }
    list_virtual_threads(vm, platform_threads.items, platform_threads.count, listing);
    VEC_FREE(&platform_threads);
}

void dump_add_unmounted(struct dump *dump)
{
    struct vm *vm = dump->inspection->vm;
    struct virtual_listing listing = {0};
    if (!vm)
        return;
    bool again = true;
    for (int round = 1; again && round <= (vm->target->live ? LISTING_LIMIT : 1); round++) {
        struct gc_counts before = gc_counts_now(vm);
        list(dump, &listing);
        /* Moves can hide a thread without a sign, but hardly the same one twice. */
        again =
            listing.damaged ||
            (round == 1 && (collected_since(vm, before) || vm_heap(vm)->collector == COLLECTOR_Z));
        make_places(dump, &listing);
        again |= read_threads(dump, listing.threads.items, listing.threads.count);
    }
    if (!listing.tracks_all)
        dump->virtual_gap = "the JVM runs with jdk.trackAllThreads=false: virtual threads that no "
                            "executor started are missing, unless they are mounted";
    else if (listing.damaged)
        dump->virtual_gap = "the heap was being collected, or is damaged: some unmounted virtual "
                            "threads may be missing";
    VEC_FREE(&listing.threads);
}

/* The old copy of a thread that has moved would look as if it never ran again. */
static void follow_moves(struct dump *dump)
{
    struct vm *vm = dump->inspection->vm;
    if (vm_heap(vm)->collector == COLLECTOR_PLAIN &&
        gc_counts_now(vm).count == dump->collections_at_listing)
        return;
    struct virtual_listing listing = {0};
    list(dump, &listing);
    VEC_EACH(&listing.threads, listed)
        if (map_get(&dump->virtual_threads, (uint64_t)listed->id))
            place_of(dump, listed)->thread.object = listed->object.address;
    VEC_FREE(&listing.threads);
}

void dump_reread_unmounted(struct dump *dump, const size_t *indexes, size_t count)
{
    VEC(struct listed_thread) threads = {0};
    for (size_t i = 0; i < count; i++) {
        struct dump_thread *thread = &dump->threads.items[indexes[i]];
        if (!thread->thread.is_virtual || thread->partner || !thread->thread.java_id)
            continue;
        if (!threads.count)
            follow_moves(dump);
        thread->captured = false;
        VEC_PUSH(&threads, {{.address = thread->thread.object}, thread->thread.java_id});
    }
    read_threads(dump, threads.items, threads.count);
    VEC_FREE(&threads);
}
