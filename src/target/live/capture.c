/* Captures a batch: first every thread that rests, then those that must be stopped. */
#include <sys/param.h>

#include "base/os/job.h"
#include "target/live/process.h"
#include "target/live/tracer.h"

enum {
    THREADS_PER_PIECE = 4,
    USUAL_STACK_BYTES = 16 << 10,
    SMALLEST_OFFER = 48, /* starting a worker costs as much as a few captures */
};

/* The pass over a batch that reads its resting threads. */
struct sweep {
    struct capture_batch batch;
    struct job job;
    struct sweep *next;
};

static void begin_snapshot(struct snapshot *snapshot, pid_t tid)
{
    live_shed_stack(snapshot);
    snapshot->tid = tid;
    snapshot->exited = snapshot->cpu_known = false;
    snapshot->failure[0] = '\0';
    snapshot->cpu_ns = snapshot->run_count = snapshot->pause_ns = 0;
}

/* A worker leaves `copy_more` out, since that uses caches which belong to the main thread. */
static void sweep_piece(void *context, size_t piece)
{
    const struct capture_batch *batch = context;
    size_t first = piece * THREADS_PER_PIECE;
    for (size_t i = first; i < MIN(first + THREADS_PER_PIECE, batch->count); i++) {
        struct capture_request request = batch->requests[i];
        request.copy_more = NULL;
        begin_snapshot(&batch->snapshots[i], request.tid);
        /* This pass spares the tracer a wake-up. It looks for itself before each stop. */
        batch->outcomes[i] =
            request.may_stop && in_tracer()
                ? RESTING_RUNS
                : live_capture_resting(batch->process, &request, &batch->snapshots[i]);
    }
}

static void copy_those_with_more(const struct capture_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->outcomes[i] != RESTING_RUNS &&
            live_has_more(&batch->requests[i], &batch->snapshots[i]))
            batch->outcomes[i] =
                live_capture_resting(batch->process, &batch->requests[i], &batch->snapshots[i]);
}

static struct sweep *begin_sweep(struct live_process *process,
                                 const struct capture_request *requests, struct snapshot *snapshots,
                                 size_t count)
{
    struct sweep *sweep = NEW(struct sweep);
    *sweep = (struct sweep){
        {process, requests, snapshots, alloc_zeroed(count, sizeof(enum resting_outcome)), count},
        {.run = sweep_piece,
         .context = &sweep->batch,
         .pieces = (count + THREADS_PER_PIECE - 1) / THREADS_PER_PIECE},
        process->sweeps};
    process->batch_bytes = 0;
    if (!process->sweeps)
        live_prepare_ranges(process);
    process->sweeps = sweep;
    return sweep;
}

static struct sweep **find_sweep(struct live_process *process, const struct snapshot *snapshots)
{
    struct sweep **link = &process->sweeps;
    while (*link && (*link)->batch.snapshots != snapshots)
        link = &(*link)->next;
    return link;
}

void live_capture_ahead(struct target *target, const struct capture_request *requests,
                        struct snapshot *snapshots, size_t count)
{
    /* Two threads that allocate at once put each other to sleep. */
    for (size_t i = 0; i < count; i++) {
        live_shed_stack(&snapshots[i]);
        snapshot_resize_stack(&snapshots[i], USUAL_STACK_BYTES);
        snapshot_resize_record(&snapshots[i], requests[i].record_size);
    }
    job_offer(&begin_sweep(live_process_of(target), requests, snapshots, count)->job);
}

void live_capture_forget(struct target *target, const struct snapshot *snapshots)
{
    struct sweep **link = find_sweep(live_process_of(target), snapshots);
    struct sweep *sweep = *link;
    if (!sweep)
        return;
    job_cancel(&sweep->job);
    *link = sweep->next;
    free(sweep->batch.outcomes);
    free(sweep);
}

static void settle_unstoppable(const struct capture_batch *batch)
{
    /* After an exec, the main thread's id belongs to another program. */
    bool alive = live_is_alive(&batch->process->target);
    for (size_t i = 0; i < batch->count; i++) {
        if (alive && batch->requests[i].may_stop)
            continue;
        if (batch->outcomes[i] == RESTING_RUNS &&
            live_capture_resting(batch->process, &batch->requests[i], &batch->snapshots[i]) ==
                RESTING_RUNS)
            live_capture_failed(&batch->snapshots[i],
                                "it is running, and --never-stop forbids stopping it");
        batch->outcomes[i] = RESTING_SETTLED;
    }
}

void live_capture(struct target *target, const struct capture_request *requests,
                  struct snapshot *snapshots, size_t count)
{
    if (!count)
        return;
    struct live_process *process = live_process_of(target);
    struct sweep *sweep = *find_sweep(process, snapshots);
    if (!sweep)
        sweep = begin_sweep(process, requests, snapshots, count);
    if (count >= SMALLEST_OFFER)
        job_offer(&sweep->job);
    job_finish(&sweep->job);
    copy_those_with_more(&sweep->batch);
    settle_unstoppable(&sweep->batch);
    live_capture_stopping(&sweep->batch);
    live_capture_forget(target, snapshots);

    for (size_t i = 0; i < count; i++)
        if (snapshots[i].method == CAPTURE_FAILED && !snapshots[i].exited &&
            !snapshots[i].stack_size)
            live_copy_record(process, &requests[i], &snapshots[i]);
    if (!live_is_alive(target))
        for (size_t i = 0; i < count; i++)
            live_capture_gone(&snapshots[i]);
}
