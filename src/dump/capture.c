#include "dump/capture.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "dump/batch.h"
#include "dump/blockers/blockers.h"
#include "dump/mounted.h"
#include "dump/outside/outside.h"
#include "dump/threads/frames.h"
#include "dump/threads/owners.h"
#include "dump/unmounted.h"
#include "hotspot/heap/guard.h"
#include "stack/code_reuse.h"
#include "stack/symboliser.h"
#include "target/live/live.h"

enum {
    /* So few fit between two collections, even where those follow each other closely. */
    SMALL_BATCH_SIZE = 16,
    ATTEMPTS_AT_ONE_EPOCH = 2,
    ATTEMPTS_AMID_CHANGES = 6,
};

static void examine(struct dump_builder *builder, size_t index, struct code_moment *code,
                    struct snapshot *snapshot, struct stack *stack)
{
    struct dump_thread *thread = thread_at(builder, index);
    thread->captured = true;
    thread->exited = snapshot->exited;
    thread->was_running =
        snapshot->method == CAPTURE_STOPPED && !live_is_frozen(builder->inspection->target);
    thread->cpu_known = snapshot->cpu_known;
    thread->cpu_ns = snapshot->cpu_ns;
    thread_describe(builder->inspection, &thread->thread, snapshot, &builder->dump.arena);
    walk_stack(builder->inspection, &thread->thread, snapshot, stack);
    capture_of(builder, thread)->code_moved =
        code_reuse_cut_if_possible(code, builder->inspection, stack);
    dump_set_stacks(builder, index, stack, snapshot);
    read_outside_wait(builder, index, snapshot);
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

struct reading {
    struct dump_thread thread;
    struct thread_capture capture;
};

/* A thread that has not run since an earlier reading is still as that one found it. */
static void keep_better_reading(struct dump_builder *builder, struct dump_thread *thread,
                                struct reading earlier)
{
    struct thread_capture *capture = capture_of(builder, thread);
    if (!earlier.capture.heap_epoch || !capture->run_count ||
        earlier.capture.run_count != capture->run_count || earlier.thread.partner ||
        thread->partner)
        return;
    earlier.capture.snapshot = capture->snapshot;
    *capture = earlier.capture;
    *thread = earlier.thread;
}

static void capture_between_collections(struct dump_builder *builder, const size_t *indexes,
                                        size_t count, struct batch *batch, struct stack *stack,
                                        uint64_t *patience_ns)
{
    AUTO_FREE struct reading *earlier = alloc_zeroed(count, sizeof *earlier);
    for (size_t i = 0; i < count; i++)
        earlier[i] =
            (struct reading){*thread_at(builder, indexes[i]), builder->captures.items[indexes[i]]};
    struct heap_guard guard = heap_guard(builder->inspection->vm, patience_ns);
    while (heap_guard_next(&guard)) {
        batch_capture(builder, batch, indexes, count);
        for (size_t i = 0; i < count; i++)
            examine(builder, indexes[i], &batch->code, &batch->snapshots[i], stack);
    }
    for (size_t i = 0; guard.unknown && i < count; i++)
        keep_better_reading(builder, thread_at(builder, indexes[i]), earlier[i]);
}

static bool virtual_thread_slipped(const struct dump_builder *builder, size_t index)
{
    const struct dump_thread *top = thread_at(builder, dump_topmost(&builder->dump, index));
    return builder->inspection->target->live &&
           (capture_of(builder, top)->end == WALK_CONTINUATION_CHANGED ||
            capture_of(builder, top)->end == WALK_THAWING ||
            capture_of(builder, top)->end == WALK_CONTINUATION ||
            (top->thread.is_virtual && !top->thread.object));
}

/* Gives how many of the threads must be read again, and moves them to the front. */
static size_t keep_unsettled(struct dump_builder *builder, size_t *indexes, size_t count)
{
    struct thread *threads[BATCH_SIZE];
    bool lost[BATCH_SIZE];
    for (size_t i = 0; i < count; i++)
        threads[i] = &thread_at(builder, indexes[i])->thread;
    threads_drop_lost_records(builder->inspection, threads, count, lost);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (lost[i] || builder->captures.items[indexes[i]].code_moved)
            indexes[kept++] = indexes[i];
    return kept;
}

/* Threads that are walked a second time are quick, and have little code that is new. */
static void capture_between_unloadings(struct dump_builder *builder, const size_t *indexes,
                                       size_t count, struct batch *batch, struct stack *stack,
                                       uint64_t *patience_ns)
{
    size_t pending[BATCH_SIZE];
    memcpy(pending, indexes, count * sizeof *pending);
    for (int left = ATTEMPTS_AMID_CHANGES; count > 0 && left > 0; left--) {
        capture_between_collections(builder, pending, count, batch, stack, patience_ns);
        count = keep_unsettled(builder, pending, count);
    }
}

/* Reads again, after the pause, the threads that were read without the heap. */
static void capture_when_at_rest(struct dump_builder *builder, const size_t *indexes, size_t count,
                                 size_t batch_size, struct batch *batch, struct stack *stack)
{
    VEC(size_t) lacking = {0};
    for (int selected = 1; selected >= 0; selected--)
        for (size_t i = 0; i < count; i++) {
            const struct dump_thread *thread = thread_at(builder, indexes[i]);
            if (thread->thread.heap_unknown &&
                thread_matches(&thread->thread, builder->options.selectors,
                               builder->options.selector_count) == selected)
                VEC_PUSH(&lacking, indexes[i]);
        }
    for (size_t done = 0; done < lacking.count &&
                          heap_await_rest(builder->inspection->vm, &builder->heap_patience_ns);
         done += batch_size) {
        add_missing_modules(builder->inspection, NULL);
        capture_between_unloadings(builder, lacking.items + done,
                                   lacking.count - done < batch_size ? lacking.count - done
                                                                     : batch_size,
                                   batch, stack, &builder->heap_patience_ns);
    }
    VEC_FREE(&lacking);
}

static void capture_kernel_threads(struct dump_builder *builder, const size_t *indexes,
                                   size_t count)
{
    AUTO_FREE struct batch *batches = alloc_zeroed(2, sizeof *batches);
    struct batch *batch = batches;
    struct stack stack = {0};
    /*
     * This round does not wait, so that it shows the collector's own threads at their work. The
     * first threads are slow to walk, as nothing is known yet, so the second batch starts early.
     */
    size_t size = count > 3 * SMALL_BATCH_SIZE ? SMALL_BATCH_SIZE : count;
    for (size_t done = 0; done < count;) {
        struct batch *next = batch == batches ? batches + 1 : batches;
        size_t next_size = MIN(count - done - size, BATCH_SIZE);
        batch_go_ahead(builder, next, indexes + done + size, next_size);
        capture_between_unloadings(builder, indexes + done, size, batch, &stack, NULL);
        done += size;
        size = next_size;
        batch = next;
    }
    capture_when_at_rest(builder, indexes, count, SMALL_BATCH_SIZE, batch, &stack);
    capture_when_at_rest(builder, indexes, count, 1, batch, &stack);
    /* A virtual thread is between its carrier and the heap only for a moment. */
    for (size_t i = 0; i < count; i++)
        for (int left = ATTEMPTS_AMID_CHANGES;
             left > 0 && virtual_thread_slipped(builder, indexes[i]); left--)
            capture_between_unloadings(builder, &indexes[i], 1, batch, &stack,
                                       &builder->heap_patience_ns);
    batch_free(&batches[0]);
    batch_free(&batches[1]);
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
    resolve_native_owners(builder);
}

/* Whether a reader would match the address of one of its locks with another thread's. */
static bool shares_addresses(const struct dump_builder *builder, const struct dump_thread *thread)
{
    const struct thread_capture *capture = capture_of(builder, thread);
    const struct wait *wait = thread->locks.wait;
    bool holds = false;
    for (size_t i = 0; i < thread->locks.count; i++)
        holds |= thread->locks.items[i].state == LOCK_HELD;
    return capture->heap_epoch && (holds || (wait && capture->clue.owner.kind != OWNER_NONE));
}

bool dump_addresses_differ(const struct dump_builder *builder)
{
    uint64_t epoch = 0;
    VEC_EACH(&builder->dump.threads, thread) {
        if (!shares_addresses(builder, thread))
            continue;
        if (epoch && epoch != capture_of(builder, thread)->heap_epoch)
            return true;
        epoch = capture_of(builder, thread)->heap_epoch;
    }
    return false;
}

/* Once a thread has gone on, the monitor that it waited for may be given to another object. */
static bool monitor_may_be_stale(const struct dump_builder *builder,
                                 const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    return wait && wait->monitor && !capture_of(builder, thread)->wait_seen_in_frame &&
           !thread->thread.heap_unknown;
}

void link_waits(struct dump_builder *builder)
{
    for (int round = 0; round < ATTEMPTS_AT_ONE_EPOCH; round++) {
        index_list outdated = {0};
        list_outdated_threads(builder, &outdated);
        if (outdated.count)
            dump_capture(builder, outdated.items, outdated.count);
        VEC_FREE(&outdated);
    }
    resolve_owners(builder);
    link_blockers(builder);
}

void link_locks(struct dump_builder *builder)
{
    struct vm *vm = builder->inspection->vm;
    VEC(size_t) stale = {0};
    for (int round = 0; vm && vm->target->live && round < ATTEMPTS_AT_ONE_EPOCH; round++) {
        /* Where collections take most of the time, reading again would lose more than it gains. */
        uint64_t epoch =
            builder->heap_patience_ns > HEAP_PATIENCE_NS / 2 && dump_addresses_differ(builder)
                ? heap_epoch(vm)
                : 0;
        stale.count = 0;
        for (size_t i = 0; i < builder->dump.threads.count; i++) {
            const struct dump_thread *thread = thread_at(builder, i);
            if ((!round && monitor_may_be_stale(builder, thread)) ||
                (epoch && shares_addresses(builder, thread) &&
                 capture_of(builder, thread)->heap_epoch != epoch))
                VEC_PUSH(&stale, i);
        }
        if (stale.count)
            dump_capture(builder, stale.items, stale.count);
    }
    VEC_FREE(&stale);
    link_waits(builder);
}
