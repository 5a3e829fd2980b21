/* Captures a batch: first every thread that rests, then those that must be stopped. */
#include <fcntl.h>
#include <sched.h>

#include "base/cleanup.h"
#include "target/live/process.h"
#include "target/live/tracer.h"

enum {
    THREADS_PER_HELPER = 48, /* starting a helper costs as much as a few captures */
    HELPER_LIMIT = 3,
    THREADS_PER_CLAIM = 4,
};

struct sweep {
    const struct capture_batch *batch;
    atomic_size_t next;
};

static void begin_snapshot(struct snapshot *snapshot, pid_t tid)
{
    live_shed_stack(snapshot);
    snapshot->tid = tid;
    snapshot->exited = snapshot->cpu_known = false;
    snapshot->failure[0] = '\0';
    snapshot->cpu_ns = snapshot->run_count = snapshot->pause_ns = 0;
}

static void *sweep_resting(void *argument)
{
    struct sweep *sweep = argument;
    const struct capture_batch *batch = sweep->batch;
    for (size_t first; (first = atomic_fetch_add(&sweep->next, THREADS_PER_CLAIM)) < batch->count;)
        for (size_t i = first; i < first + THREADS_PER_CLAIM && i < batch->count; i++) {
            begin_snapshot(&batch->snapshots[i], batch->requests[i].tid);
            batch->outcomes[i] =
                live_capture_resting(batch->process, &batch->requests[i], &batch->snapshots[i]);
        }
    return NULL;
}

/* A helper on a busy CPU would hold the JVM's threads up for longer than any stop does. */
static size_t idle_cpus(void)
{
    cpu_set_t allowed;
    char load[128];
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 ||
        !procfs_read(AT_FDCWD, "/proc/loadavg", load, sizeof load))
        return 0;
    /* The fourth field is "RUNNABLE/ALL", and counts this thread. */
    const char *slash = strchr(load, '/');
    const char *field = slash ? memrchr(load, ' ', (size_t)(slash - load)) : NULL;
    long idle = field ? CPU_COUNT(&allowed) - strtol(field, NULL, 10) : 0;
    return idle > 0 ? (size_t)idle : 0;
}

static void capture_resting(const struct capture_batch *batch)
{
    struct sweep sweep = {.batch = batch};
    size_t wanted = batch->count / THREADS_PER_HELPER;
    size_t idle = wanted ? idle_cpus() : 0;
    pthread_t helpers[HELPER_LIMIT];
    size_t started = 0;
    while (started < wanted && started < idle && started < HELPER_LIMIT &&
           start_quiet_thread(&helpers[started], sweep_resting, &sweep))
        started++;
    sweep_resting(&sweep);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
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
    AUTO_FREE enum resting_outcome *outcomes = alloc_zeroed(count, sizeof *outcomes);
    struct capture_batch batch = {process, requests, snapshots, outcomes, count};
    process->batch_bytes = 0;
    live_prepare_ranges(process);
    capture_resting(&batch);
    settle_unstoppable(&batch);
    live_capture_stopping(&batch);

    for (size_t i = 0; i < count; i++)
        if (snapshots[i].method == CAPTURE_FAILED && !snapshots[i].exited &&
            !snapshots[i].stack_size)
            live_copy_record(process, &requests[i], &snapshots[i]);
    if (!live_is_alive(target))
        for (size_t i = 0; i < count; i++)
            live_capture_gone(&snapshots[i]);
}
