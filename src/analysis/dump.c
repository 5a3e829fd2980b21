#include "analysis/dump.h"

#include "analysis/crash.h"
#include "base/cleanup.h"
#include "hotspot/java_threads.h"
#include "stack/symboliser.h"

/* Threads are walked soon after their capture, and their stack copies then reused. */
enum {
    BATCH_SIZE = 128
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

void dump_set_stack(struct dump *dump, struct dump_thread *thread, const struct stack *stack,
                    const struct snapshot *snapshot)
{
    size_t count = stack->frames.count;
    const struct site **sites = arena_alloc(&dump->arena, count * sizeof(const struct site *));
    for (size_t i = 0; i < count; i++)
        sites[i] = symbolise(dump->inspection, &stack->frames.items[i]);
    thread->frames = arena_copy(&dump->arena, stack->frames.items, count * sizeof(struct frame));
    thread->sites = sites;
    thread->frame_count = count;
    thread->end = stack->end;
    thread->incomplete_reason = explain_end(dump, stack, snapshot);
}

static void drop_snapshot(struct dump_thread *thread)
{
    if (thread->snapshot)
        snapshot_free(thread->snapshot);
    thread->snapshot = NULL;
}

static void examine(struct dump *dump, size_t index, struct snapshot *snapshot, struct stack *stack)
{
    struct dump_thread *thread = &dump->threads.items[index];
    thread->captured = true;
    thread->exited = snapshot->exited;
    thread->cpu_known = snapshot->cpu_known;
    thread->cpu_ns = snapshot->cpu_ns;
    thread_describe(dump->inspection, &thread->thread, snapshot, &dump->arena);
    walk_stack(dump->inspection, &thread->thread, snapshot, stack);
    dump_set_stack(dump, thread, stack, snapshot);
    if (dump->options.keep_snapshots) {
        drop_snapshot(thread);
        thread->snapshot = arena_copy(&dump->arena, snapshot, sizeof *snapshot);
        *snapshot = (struct snapshot){0};
    }
}

void dump_capture(struct dump *dump, const size_t *indexes, size_t count)
{
    struct target *target = dump->inspection->target;
    struct capture_request requests[BATCH_SIZE];
    AUTO_FREE struct snapshot *snapshots = alloc_zeroed(BATCH_SIZE, sizeof *snapshots);
    struct stack stack = {0};
    for (size_t done = 0; done < count; done += BATCH_SIZE) {
        size_t size = count - done < BATCH_SIZE ? count - done : BATCH_SIZE;
        for (size_t i = 0; i < size; i++)
            requests[i] = thread_capture_request(dump->inspection,
                                                 &dump->threads.items[indexes[done + i]].thread);
        target->operations->capture(target, requests, snapshots, size);
        inspection_advance(dump->inspection);
        for (size_t i = 0; i < size; i++)
            examine(dump, indexes[done + i], &snapshots[i], &stack);
    }
    for (size_t i = 0; i < BATCH_SIZE; i++)
        snapshot_free(&snapshots[i]);
    stack_free(&stack);
}

/* Findings need the waiting threads, selected or not, and those can be read without a stop. */
static bool is_worth_capturing(struct dump *dump, struct dump_thread *thread)
{
    const struct dump_options *options = &dump->options;
    if (!options->selector_count || !dump->inspection->target->live)
        return true;
    thread_describe(dump->inspection, &thread->thread, NULL, &dump->arena);
    thread->selected = thread_matches(&thread->thread, options->selectors, options->selector_count);
    return thread->selected || thread->thread.vm_state == thread_state_name(THREAD_BLOCKED);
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
    if (listed && inspection->thread_list_damaged)
        notice("the JVM's list of threads is damaged or kept changing: some threads lack their "
               "Java names and states");
    VEC_RESERVE(&dump->threads, threads.count);
    for (size_t i = 0; i < threads.count; i++) {
        VEC_PUSH(&dump->threads, {.thread = threads.items[i]});
        if (is_worth_capturing(dump, &dump->threads.items[i]))
            VEC_PUSH(&wanted, i);
    }
    VEC_FREE(&threads);
    dump_capture(dump, wanted.items, wanted.count);
    VEC_FREE(&wanted);
    select_threads(dump);
    find_crash(dump);
    return listed;
}

void dump_free(struct dump *dump)
{
    VEC_EACH(&dump->threads, thread)
        drop_snapshot(thread);
    VEC_FREE(&dump->threads);
    VEC_FREE(&dump->findings);
    arena_free(&dump->arena);
}
