#include "dump/capture.h"

#include "base/cleanup.h"
#include "dump/mounted.h"
#include "dump/threads/frames.h"
#include "dump/threads/owners.h"
#include "dump/unmounted.h"
#include "hotspot/heap/gc_counts.h"
#include "stack/capture.h"
#include "stack/code_reuse.h"

/* Threads are walked soon after their capture, and their stack copies then reused. */
enum {
    BATCH_SIZE = 128,
    ATTEMPTS_AMID_COLLECTIONS = 3,
    ATTEMPTS_AMID_CHANGES = 6,
};

/* A virtual thread only borrows its carrier's. */
void drop_snapshot(struct dump_builder *builder, struct dump_thread *thread)
{
    if (capture_of(builder, thread)->snapshot && !thread->thread.is_virtual)
        snapshot_free(capture_of(builder, thread)->snapshot);
    capture_of(builder, thread)->snapshot = NULL;
}

static void examine(struct dump_builder *builder, size_t index, const struct code_moment *code,
                    struct snapshot *snapshot, struct stack *stack)
{
    struct dump_thread *thread = thread_at(builder, index);
    thread->captured = true;
    thread->exited = snapshot->exited;
    thread->cpu_known = snapshot->cpu_known;
    thread->cpu_ns = snapshot->cpu_ns;
    thread_describe(builder->inspection, &thread->thread, snapshot, &builder->dump.arena);
    walk_stack(builder->inspection, &thread->thread, snapshot, stack);
    capture_of(builder, thread)->code_moved =
        code_reuse_cut_if_possible(code, builder->inspection, stack);
    dump_set_stacks(builder, index, stack, snapshot);
    if (builder->options.keep_snapshots) {
        thread = thread_at(builder, index);
        drop_snapshot(builder, thread);
        capture_of(builder, thread)->snapshot =
            arena_copy(&builder->dump.arena, snapshot, sizeof *snapshot);
        builder->captures.items[dump_topmost(&builder->dump, index)].snapshot =
            capture_of(builder, thread)->snapshot;
        *snapshot = (struct snapshot){0};
    }
}

/* Gives whether a collection came in between. */
static bool capture_batch(struct dump_builder *builder, const size_t *indexes, size_t count,
                          struct snapshot *snapshots, struct stack *stack)
{
    struct vm *vm = builder->inspection->vm;
    struct capture_request requests[BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        const struct thread *thread = &thread_at(builder, indexes[i])->thread;
        requests[i] = thread_capture_request(builder->inspection, thread);
        requests[i].may_stop = builder->options.may_stop;
        thread_watch_status(builder->inspection, thread, &requests[i]);
    }
    struct gc_counts before = vm ? gc_counts_now(vm) : (struct gc_counts){0};
    struct code_moment code = capture_threads(builder->inspection, requests, snapshots, count);
    for (size_t i = 0; i < count; i++)
        examine(builder, indexes[i], &code, &snapshots[i], stack);
    return vm && collected_since(vm, before);
}

static void capture_between_collections(struct dump_builder *builder, const size_t *indexes,
                                        size_t count, struct snapshot *snapshots,
                                        struct stack *stack)
{
    bool tries_again = builder->options.locals && builder->inspection->target->live;
    bool collected = true;
    for (int left = tries_again ? ATTEMPTS_AMID_COLLECTIONS : 1; collected && left > 0; left--)
        collected = capture_batch(builder, indexes, count, snapshots, stack);
    for (size_t i = 0; i < count; i++) {
        struct dump_thread *thread = thread_at(builder, indexes[i]);
        dump_note_collection(builder, thread, collected);
        if (thread->partner)
            dump_note_collection(builder, dump_partner(&builder->dump, thread), collected);
    }
}

static bool virtual_thread_slipped(const struct dump_builder *builder, size_t index)
{
    const struct dump_thread *top = thread_at(builder, dump_topmost(&builder->dump, index));
    return builder->inspection->target->live &&
           (capture_of(builder, top)->end == WALK_CONTINUATION_CHANGED ||
            capture_of(builder, top)->end == WALK_THAWING ||
            (top->thread.is_virtual && !top->thread.object));
}

/* Threads that are walked a second time are quick, and have little code that is new. */
static void capture_between_unloadings(struct dump_builder *builder, const size_t *indexes,
                                       size_t count, struct snapshot *snapshots,
                                       struct stack *stack)
{
    size_t pending[BATCH_SIZE];
    memcpy(pending, indexes, count * sizeof *pending);
    for (int left = ATTEMPTS_AMID_CHANGES; count > 0 && left > 0; left--) {
        capture_between_collections(builder, pending, count, snapshots, stack);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (builder->captures.items[pending[i]].code_moved)
                pending[kept++] = pending[i];
        count = kept;
    }
}

static void capture_kernel_threads(struct dump_builder *builder, const size_t *indexes,
                                   size_t count)
{
    AUTO_FREE struct snapshot *snapshots = alloc_zeroed(BATCH_SIZE, sizeof *snapshots);
    struct stack stack = {0};
    for (size_t done = 0; done < count; done += BATCH_SIZE)
        capture_between_unloadings(builder, indexes + done,
                                   count - done < BATCH_SIZE ? count - done : BATCH_SIZE, snapshots,
                                   &stack);
    /* On its own, a thread is walked within microseconds of its capture. */
    for (size_t i = 0; i < count; i++)
        for (int left = ATTEMPTS_AMID_CHANGES;
             left > 0 && virtual_thread_slipped(builder, indexes[i]); left--)
            capture_between_unloadings(builder, &indexes[i], 1, snapshots, &stack);
    for (size_t i = 0; i < BATCH_SIZE; i++)
        snapshot_free(&snapshots[i]);
    stack_free(&stack);
}

void dump_capture(struct dump_builder *builder, const size_t *indexes, size_t count)
{
    VEC(size_t) kernel_threads = {0};
    struct map wanted = {0};
    for (size_t i = 0; i < count; i++) {
        const struct dump_thread *thread = thread_at(builder, indexes[i]);
        size_t index = thread->thread.is_virtual ? thread->partner - 1 : indexes[i];
        if ((thread->thread.is_virtual && !thread->partner) || map_get(&wanted, index))
            continue;
        map_put(&wanted, index, builder);
        VEC_PUSH(&kernel_threads, index);
    }
    capture_kernel_threads(builder, kernel_threads.items, kernel_threads.count);
    VEC_FREE(&kernel_threads);
    map_free(&wanted);
    dump_reread_unmounted(builder, indexes, count);
}

static void forget_moved_objects(struct vm *vm, struct dump_thread *thread)
{
    for (size_t i = 0; i < thread->locks.count; i++) {
        struct lock_object *locked = &thread->locks.items[i].object;
        struct object object;
        if (locked->address &&
            !(object_at(vm, locked->address, &object) &&
              thread_is_owner(vm, &thread->thread, object_owner(vm, object), object.address)))
            *locked = (struct lock_object){0};
    }
}

/*
 * A stack that was copied before a collection names its objects by their old addresses. And once a
 * thread has gone on, the monitor that it waited for may be given to another object.
 */
static bool may_be_stale(const struct dump_builder *builder, const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    return (capture_of(builder, thread)->heap_moved && thread->locks.count) ||
           (wait && wait->monitor && !capture_of(builder, thread)->wait_seen_in_frame);
}

void link_locks(struct dump_builder *builder)
{
    VEC(size_t) stale = {0};
    for (size_t i = 0; i < builder->dump.threads.count; i++)
        if (may_be_stale(builder, thread_at(builder, i)))
            VEC_PUSH(&stale, i);
    if (stale.count && builder->inspection->target->live)
        dump_capture(builder, stale.items, stale.count);
    VEC_EACH(&stale, index)
        if (builder->captures.items[*index].heap_moved)
            forget_moved_objects(builder->inspection->vm, thread_at(builder, *index));
    VEC_FREE(&stale);
    resolve_owners(builder);
}

/* What stays the same for as long as a thread sleeps in one wait. */
struct sleep {
    uint64_t run_count, cpu_ns, monitor, owner, kind, tid;
};

static struct sleep sleep_of(const struct dump_builder *builder, const struct dump_thread *thread)
{
    static const struct wait none = {.kind = WAIT_PARK, .owner = NO_THREAD};
    const struct wait *wait = thread->locks.wait ? thread->locks.wait : &none;
    return (struct sleep){capture_of(builder, thread)->run_count,
                          thread->cpu_ns,
                          wait->monitor,
                          wait->owner,
                          wait->kind,
                          (uint64_t)thread->thread.tid};
}

void dump_look_again(struct dump_builder *builder, const size_t *indexes, size_t count)
{
    AUTO_FREE struct sleep *before = alloc_zeroed(count, sizeof *before);
    AUTO_FREE unsigned *since = alloc_zeroed(count, sizeof *since);
    builder->look++;
    for (size_t i = 0; i < count; i++) {
        struct dump_thread *thread = thread_at(builder, indexes[i]);
        before[i] = sleep_of(builder, thread);
        since[i] =
            thread->last_look + 1 == builder->look ? thread->asleep_since_look : builder->look - 1;
        if (!thread->thread.tid) {
            thread->captured = false;
            thread->locks = (struct thread_locks){0};
        }
    }
    dump_capture(builder, indexes, count);
    /* An unmounted thread that a collection has moved must be looked for again. */
    bool lost = false;
    for (size_t i = 0; i < count; i++)
        lost |= !thread_at(builder, indexes[i])->captured;
    if (lost && builder->options.unmounted_virtual)
        dump_add_unmounted(builder);
    resolve_owners(builder);
    for (size_t i = 0; i < count; i++) {
        struct dump_thread *thread = thread_at(builder, indexes[i]);
        struct sleep now = sleep_of(builder, thread);
        thread->last_look = builder->look;
        thread->asleep_since_look =
            memcmp(&now, &before[i], sizeof now) == 0 ? since[i] : builder->look;
    }
}
