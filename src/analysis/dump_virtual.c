#include "analysis/dump_virtual.h"

#include "analysis/pinning.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "hotspot/collections.h"
#include "hotspot/java_threads.h"
#include "hotspot/thread_containers.h"
#include "hotspot/virtual_thread.h"
#include "stack/virtual.h"

enum {
    BATCH_SIZE = 128,
    BATCHES_PER_EPOCH = 64,
    READING_LIMIT = 4,  /* of a thread that keeps changing */
    LISTING_LIMIT = 64, /* while collections keep moving the threads */
    FRUITLESS_LISTINGS = 3,
};

/* Finds the dump's thread with this id, or adds it. An id of 0 is unknown, and always new. */
static size_t index_of(struct dump *dump, int64_t id)
{
    const size_t *known = id ? map_get(&dump->virtual_threads, (uint64_t)id) : NULL;
    if (known)
        return *known;
    size_t index = dump->threads.count;
    VEC_PUSH(&dump->threads, {.thread = {.java_id = id, .is_virtual = true}});
    if (id)
        map_put(&dump->virtual_threads, (uint64_t)id,
                arena_copy(&dump->arena, &index, sizeof index));
    return index;
}

/* A carrier has one virtual thread. What was read of an earlier one is dropped. */
static void part(struct dump *dump, struct dump_thread *thread)
{
    struct dump_thread *other = dump_partner(dump, thread);
    if (!other)
        return;
    struct dump_thread *mounted = thread->thread.is_virtual ? thread : other;
    other->partner = thread->partner = 0;
    *mounted = (struct dump_thread){.thread = {.name = mounted->thread.name,
                                               .object = mounted->thread.object,
                                               .java_id = mounted->thread.java_id,
                                               .daemon = true,
                                               .is_virtual = true}};
}

static void select_if_named(const struct dump *dump, struct dump_thread *thread)
{
    thread->captured = true;
    thread->selected |=
        thread_matches(&thread->thread, dump->options.selectors, dump->options.selector_count);
}

void dump_set_stacks(struct dump *dump, size_t index, struct stack *stack,
                     const struct snapshot *snapshot)
{
    struct stack upper;
    struct stack lower;
    struct dump_thread *carrier = &dump->threads.items[index];
    carrier->thread.carried_id = 0;
    if (!stack_split(stack, &upper, &lower)) {
        part(dump, carrier);
        dump_set_stack(dump, carrier, stack, snapshot);
        return;
    }
    struct thread identity =
        thread_mounted(dump->inspection, &carrier->thread, snapshot, &lower, &dump->arena);
    size_t mounted_index = index_of(dump, identity.java_id);
    struct dump_thread *mounted = &dump->threads.items[mounted_index];
    carrier = &dump->threads.items[index];
    if (carrier->partner != mounted_index + 1) {
        part(dump, carrier);
        part(dump, mounted);
    }
    carrier->partner = mounted_index + 1;
    carrier->thread.carried_id = identity.java_id ? identity.java_id : -1;
    mounted->partner = index + 1;
    mounted->thread = identity;
    select_if_named(dump, mounted);
    dump_set_stack(dump, carrier, &lower, snapshot);
    dump_set_stack(dump, mounted, &upper, snapshot);
    mounted->pinned = why_pinned(dump, mounted, snapshot, lower.frames.items[0].sp);
}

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

static void set_unmounted(struct dump *dump, struct dump_thread *thread, struct object object,
                          const struct stack *stack)
{
    *thread = (struct dump_thread){.thread = {.java_id = thread->thread.java_id},
                                   .selected = thread->selected};
    thread_describe_virtual(dump->inspection, object, &thread->thread, &dump->arena);
    select_if_named(dump, thread);
    dump_set_stack(dump, thread, stack, NULL);
    if (stack->end == WALK_NOT_CAPTURED)
        thread->incomplete_reason = "mounted, but not seen on a carrier";
    if (thread->thread.status & STATUS_TERMINATED)
        thread->captured = thread->selected = false;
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
            uint64_t digest = walk_unmounted(vm, batch[i], stack);
            bool changed = live && digest != digests[i];
            if (live && reading < READING_LIMIT && (changed || stack->end != WALK_COMPLETE)) {
                struct listed_thread again = batch[i];
                batch[i] = batch[unsettled];
                batch[unsettled] = again;
                digests[unsettled++] = digest;
                continue;
            }
            if (changed) {
                stack->frames.count = 0;
                stack->end = WALK_CONTINUATION_CHANGED;
            }
            size_t index = index_of(dump, batch[i].id);
            set_unmounted(dump, &dump->threads.items[index], batch[i].object, stack);
        }
        count = unsettled;
    }
}

static struct dump_thread *listed_in_dump(struct dump *dump, const struct listed_thread *listed)
{
    size_t index = index_of(dump, listed->id);
    return &dump->threads.items[index];
}

/* What was read during a collection may be anything. */
static void discard(struct dump *dump, const struct listed_thread *batch, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct dump_thread *thread = listed_in_dump(dump, &batch[i]);
        *thread = (struct dump_thread){.thread = {.java_id = batch[i].id, .is_virtual = true}};
    }
}

struct progress {
    struct collections since;
    bool last_try; /* keep what is read, collection or not */
    size_t read;
};

/* False if a collection cut it short. */
static bool read_listed(struct dump *dump, const struct virtual_listing *listing,
                        struct progress *progress)
{
    struct vm *vm = dump->inspection->vm;
    struct stack stack = {0};
    struct listed_thread batch[BATCH_SIZE];
    bool collected = collected_since(vm, progress->since);
    for (size_t next = 0, batches = 0;
         next < listing->threads.count && (!collected || progress->last_try);) {
        size_t count = 0;
        for (; next < listing->threads.count && count < BATCH_SIZE; next++)
            if (!listed_in_dump(dump, &listing->threads.items[next])->captured)
                batch[count++] = listing->threads.items[next];
        if (batches++ % BATCHES_PER_EPOCH == 0)
            inspection_advance(dump->inspection);
        read_batch(dump, batch, count, &stack);
        collected = collected_since(vm, progress->since);
        if (collected && !progress->last_try)
            discard(dump, batch, count);
        else
            progress->read += count;
        for (size_t i = 0; i < count && collected && progress->last_try; i++)
            dump_note_collection(dump, listed_in_dump(dump, &batch[i]), true);
    }
    stack_free(&stack);
    return !collected;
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
        index_of(dump, sorted[i].id);
}

static void list(struct dump *dump, struct virtual_listing *listing)
{
    struct vm *vm = dump->inspection->vm;
    VEC(struct object) platform_threads = {0};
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
    bool whole = false;
    for (int round = 1, fruitless = 0; vm; round++) {
        struct progress progress = {
            .since = collections_now(vm),
            .last_try =
                !vm->target->live || round == LISTING_LIMIT || fruitless == FRUITLESS_LISTINGS,
        };
        list(dump, &listing);
        if (progress.last_try || !collected_since(vm, progress.since))
            make_places(dump, &listing);
        whole = read_listed(dump, &listing, &progress) && !listing.damaged;
        fruitless = progress.read ? 0 : fruitless + 1;
        if (whole || progress.last_try)
            break;
    }
    if (vm && !listing.tracks_all)
        dump->virtual_gap = "the JVM runs with jdk.trackAllThreads=false: virtual threads that no "
                            "executor started are missing, unless they are mounted";
    else if (vm && !whole)
        dump->virtual_gap = "the heap was being collected, or is damaged: some unmounted virtual "
                            "threads may be missing or incomplete";
    VEC_FREE(&listing.threads);
}

void dump_reread_unmounted(struct dump *dump, size_t index)
{
    const struct thread *thread = &dump->threads.items[index].thread;
    struct listed_thread listed = {.id = thread->java_id};
    struct stack stack = {0};
    int64_t id;
    /* A collection may have moved it. Then it stays as it was last read. */
    if (object_at(dump->inspection->vm, thread->object, &listed.object) &&
        virtual_thread_id(dump->inspection->vm, listed.object, &id) && id == listed.id)
        read_batch(dump, &listed, 1, &stack);
    stack_free(&stack);
}
