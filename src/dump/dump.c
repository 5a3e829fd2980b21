#include "dump/dump.h"

#include "base/cleanup.h"
#include "base/notice.h"
#include "dump/findings/crash.h"
#include "dump/findings/deadlock.h"
#include "dump/findings/safepoint.h"
#include "dump/locals.h"
#include "dump/mounted.h"
#include "dump/unmounted.h"
#include "hotspot/heap/gc_counts.h"
#include "hotspot/threads/java_threads.h"
#include "stack/capture.h"
#include "stack/code_reuse.h"
#include "stack/symboliser.h"
#include "stack/virtual.h"

/* Threads are walked soon after their capture, and their stack copies then reused. */
enum {
    BATCH_SIZE = 128,
    ATTEMPTS_AMID_COLLECTIONS = 3,
    ATTEMPTS_AMID_CHANGES = 6,
};

static const char *explain_end(struct dump *dump, const struct stack *stack,
                               const struct snapshot *snapshot)
{
    const char *reason = walk_end_reason(stack->end);
    if (stack->end == WALK_NOT_CAPTURED && snapshot)
        return arena_printf(&dump->arena, "%s", snapshot->failure);
    if (stack->end == WALK_STACK_NOT_COPIED && !dump->inspection->target->live)
        reason = "stack not in the core";
    if (stack->end == WALK_UNKNOWN_PC && !dump->inspection->vm)
        reason = "pc in no library, and Java frames cannot be read";
    if (!reason || !stack->end_address)
        return reason;
    return arena_printf(&dump->arena, "%s (at pc %#lx)", reason, stack->end_address);
}

/* Naming a native frame can take seconds, which a frozen JVM must not wait for. */
static const struct site *site_of(struct dump *dump, struct frame frame)
{
    if (dump->options.thaw && frame.kind == FRAME_NATIVE)
        frame.module = NULL;
    return symbolise(dump->inspection, &frame);
}

static void thaw_and_name_native_frames(struct dump *dump)
{
    dump->options.thaw(dump->inspection->target);
    dump->options.thaw = NULL;
    VEC_EACH(&dump->threads, thread)
        for (size_t i = 0; i < thread->frame_count; i++)
            if (thread->frames[i].kind == FRAME_NATIVE)
                thread->sites[i] = site_of(dump, thread->frames[i]);
}

void dump_set_stack(struct dump *dump, struct dump_thread *thread, const struct stack *stack,
                    const struct snapshot *snapshot)
{
    size_t count = stack->frames.count;
    const struct site **sites = arena_alloc(&dump->arena, count * sizeof(const struct site *));
    for (size_t i = 0; i < count; i++)
        sites[i] = site_of(dump, stack->frames.items[i]);
    thread->frames = arena_copy(&dump->arena, stack->frames.items, count * sizeof(struct frame));
    thread->sites = sites;
    thread->frame_count = count;
    thread->end = stack->end;
    thread->incomplete_reason = explain_end(dump, stack, snapshot);
    read_locks(dump, thread, snapshot);
    if (dump->options.locals && (snapshot || thread->selected))
        locals_read(dump, thread, snapshot);
}

/* A virtual thread only borrows its carrier's. */
static void drop_snapshot(struct dump_thread *thread)
{
    if (thread->snapshot && !thread->thread.is_virtual)
        snapshot_free(thread->snapshot);
    thread->snapshot = NULL;
}

static void examine(struct dump *dump, size_t index, const struct code_moment *code,
                    struct snapshot *snapshot, struct stack *stack)
{
    struct dump_thread *thread = &dump->threads.items[index];
    thread->captured = true;
    thread->exited = snapshot->exited;
    thread->cpu_known = snapshot->cpu_known;
    thread->cpu_ns = snapshot->cpu_ns;
    thread_describe(dump->inspection, &thread->thread, snapshot, &dump->arena);
    walk_stack(dump->inspection, &thread->thread, snapshot, stack);
    thread->code_moved = code_reuse_cut_if_possible(code, dump->inspection, stack);
    dump_set_stacks(dump, index, stack, snapshot);
    if (dump->options.keep_snapshots) {
        thread = &dump->threads.items[index];
        drop_snapshot(thread);
        thread->snapshot = arena_copy(&dump->arena, snapshot, sizeof *snapshot);
        dump->threads.items[dump_topmost(dump, index)].snapshot = thread->snapshot;
        *snapshot = (struct snapshot){0};
    }
}

/* Gives whether a collection came in between. */
static bool capture_batch(struct dump *dump, const size_t *indexes, size_t count,
                          struct snapshot *snapshots, struct stack *stack)
{
    struct vm *vm = dump->inspection->vm;
    struct capture_request requests[BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        const struct thread *thread = &dump->threads.items[indexes[i]].thread;
        requests[i] = thread_capture_request(dump->inspection, thread);
        requests[i].may_stop = dump->options.may_stop;
        thread_watch_status(dump->inspection, thread, &requests[i]);
    }
    struct gc_counts before = vm ? gc_counts_now(vm) : (struct gc_counts){0};
    struct code_moment code = capture_threads(dump->inspection, requests, snapshots, count);
    for (size_t i = 0; i < count; i++)
        examine(dump, indexes[i], &code, &snapshots[i], stack);
    return vm && collected_since(vm, before);
}

void dump_note_collection(struct dump *dump, struct dump_thread *thread, bool collected)
{
    thread->heap_moved = collected;
    if (collected)
        locals_withdraw_references(dump, thread);
}

static void capture_between_collections(struct dump *dump, const size_t *indexes, size_t count,
                                        struct snapshot *snapshots, struct stack *stack)
{
    bool tries_again = dump->options.locals && dump->inspection->target->live;
    bool collected = true;
    for (int left = tries_again ? ATTEMPTS_AMID_COLLECTIONS : 1; collected && left > 0; left--)
        collected = capture_batch(dump, indexes, count, snapshots, stack);
    for (size_t i = 0; i < count; i++) {
        struct dump_thread *thread = &dump->threads.items[indexes[i]];
        dump_note_collection(dump, thread, collected);
        if (thread->partner)
            dump_note_collection(dump, dump_partner(dump, thread), collected);
    }
}

static bool virtual_thread_slipped(const struct dump *dump, size_t index)
{
    const struct dump_thread *top = &dump->threads.items[dump_topmost(dump, index)];
    return dump->inspection->target->live &&
           (top->end == WALK_CONTINUATION_CHANGED || top->end == WALK_THAWING ||
            (top->thread.is_virtual && !top->thread.object));
}

/* Threads that are walked a second time are quick, and have little code that is new. */
static void capture_between_unloadings(struct dump *dump, const size_t *indexes, size_t count,
                                       struct snapshot *snapshots, struct stack *stack)
{
    size_t pending[BATCH_SIZE];
    memcpy(pending, indexes, count * sizeof *pending);
    for (int left = ATTEMPTS_AMID_CHANGES; count > 0 && left > 0; left--) {
        capture_between_collections(dump, pending, count, snapshots, stack);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (dump->threads.items[pending[i]].code_moved)
                pending[kept++] = pending[i];
        count = kept;
    }
}

static void capture_kernel_threads(struct dump *dump, const size_t *indexes, size_t count)
{
    AUTO_FREE struct snapshot *snapshots = alloc_zeroed(BATCH_SIZE, sizeof *snapshots);
    struct stack stack = {0};
    for (size_t done = 0; done < count; done += BATCH_SIZE)
        capture_between_unloadings(dump, indexes + done,
                                   count - done < BATCH_SIZE ? count - done : BATCH_SIZE, snapshots,
                                   &stack);
    /* On its own, a thread is walked within microseconds of its capture. */
    for (size_t i = 0; i < count; i++)
        for (int left = ATTEMPTS_AMID_CHANGES; left > 0 && virtual_thread_slipped(dump, indexes[i]);
             left--)
            capture_between_unloadings(dump, &indexes[i], 1, snapshots, &stack);
    for (size_t i = 0; i < BATCH_SIZE; i++)
        snapshot_free(&snapshots[i]);
    stack_free(&stack);
}

void dump_capture(struct dump *dump, const size_t *indexes, size_t count)
{
    VEC(size_t) kernel_threads = {0};
    struct map wanted = {0};
    for (size_t i = 0; i < count; i++) {
        const struct dump_thread *thread = &dump->threads.items[indexes[i]];
        size_t index = thread->thread.is_virtual ? thread->partner - 1 : indexes[i];
        if ((thread->thread.is_virtual && !thread->partner) || map_get(&wanted, index))
            continue;
        map_put(&wanted, index, dump);
        VEC_PUSH(&kernel_threads, index);
    }
    capture_kernel_threads(dump, kernel_threads.items, kernel_threads.count);
    VEC_FREE(&kernel_threads);
    map_free(&wanted);
    dump_reread_unmounted(dump, indexes, count);
}

/* Findings need the waiting threads, selected or not, and those can be read without a stop. */
static bool is_worth_capturing(struct dump *dump, struct dump_thread *thread)
{
    const struct dump_options *options = &dump->options;
    if (!options->selector_count || !dump->inspection->target->live)
        return true;
    thread_describe(dump->inspection, &thread->thread, NULL, &dump->arena);
    thread->selected = thread_matches(&thread->thread, options->selectors, options->selector_count);
    return thread->selected || thread->thread.vm_state == THREAD_BLOCKED ||
           thread_carries_match(dump->inspection, &thread->thread, options->selectors,
                                options->selector_count);
}

/* A name that matches no other thread may be that of an unmounted one. */
static bool wants_unmounted(const struct dump *dump)
{
    const struct dump_options *options = &dump->options;
    for (size_t i = 0; i < options->selector_count && !options->unmounted_virtual; i++) {
        bool matched = false;
        VEC_EACH(&dump->threads, thread)
            matched |=
                thread->captured && thread_matches(&thread->thread, &options->selectors[i], 1);
        if (!matched)
            return true;
    }
    return options->unmounted_virtual;
}

static void select_threads(struct dump *dump)
{
    const struct dump_options *options = &dump->options;
    bool any_left = false;
    VEC_EACH(&dump->threads, thread)
        any_left |= thread->captured && !thread->exited;
    /* A thread that ended on its own is no news. One that went with its process is. */
    VEC_EACH(&dump->threads, thread)
        thread->selected = (thread->selected || thread_matches(&thread->thread, options->selectors,
                                                               options->selector_count)) &&
                           thread->captured && !(thread->exited && any_left);
}

bool dump_take(struct inspection *inspection, const struct dump_options *options, struct dump *dump,
               struct error *error)
{
    *dump = (struct dump){.inspection = inspection, .options = *options};
    dump->options.keep_snapshots |= !inspection->target->live;
    thread_list threads = {0};
    VEC(size_t) wanted = {0};
    bool listed = threads_list(inspection, &threads, error);
    VEC_RESERVE(&dump->threads, threads.count);
    for (size_t i = 0; i < threads.count; i++) {
        VEC_PUSH(&dump->threads, {.thread = threads.items[i]});
        if (is_worth_capturing(dump, &dump->threads.items[i]))
            VEC_PUSH(&wanted, i);
    }
    VEC_FREE(&threads);
    dump_capture(dump, wanted.items, wanted.count);
    VEC_FREE(&wanted);
    if (wants_unmounted(dump))
        dump_add_unmounted(dump);
    link_locks(dump);
    if (dump->options.thaw)
        thaw_and_name_native_frames(dump);
    if (listed && inspection->thread_list_damaged)
        notice("the JVM's list of threads is damaged or kept changing: some threads lack their "
               "Java names and states");
    if (dump->virtual_gap)
        notice("%s", dump->virtual_gap);
    select_threads(dump);
    find_crash(dump);
    find_safepoint(dump);
    find_deadlocks(dump);
    return listed;
}

void dump_free(struct dump *dump)
{
    VEC_EACH(&dump->threads, thread)
        drop_snapshot(thread);
    VEC_FREE(&dump->threads);
    VEC_FREE(&dump->findings);
    VEC_FREE(&dump->cycles);
    map_free(&dump->variables);
    map_free(&dump->virtual_threads);
    arena_free(&dump->arena);
}
