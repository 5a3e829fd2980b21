/* Stops running threads one at a time, only to copy them. */
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/live_probe.h"
#include "target/live_process.h"
#include "target/tracer.h"

/* A thread that waits for a CPU will stop when it gets one. One that is blocked may never. */
#define BLOCKED_DEADLINE_NS (50 * NS_PER_MS)
#define RUNNABLE_DEADLINE_NS (1000 * NS_PER_MS)
/* Another jpns lets go of a thread in a moment. For all the threads of a batch together: */
#define RIVAL_PATIENCE_NS (100 * NS_PER_MS)
#define RIVAL_INTERVAL_NS (500 * NS_PER_US)

enum {
    SCRATCH_STACK_BYTES = 64 << 10,
    LATE_LIMIT = 3, /* after so many missed deadlines in a batch, the rest get the short one */
};

struct stopping {
    const struct capture_batch *batch;
    size_t next;
    uint64_t rival_wait_ns;
    int late_count;
    bool spent; /* the tracer has a thread that it cannot release */
};

enum stop_result {
    STOP_SETTLED,
    STOP_AGAIN,
};

static void prepare_scratch(struct snapshot *scratch, size_t stack_size, size_t record_size)
{
    if (scratch->stack_capacity < stack_size) {
        snapshot_resize_stack(scratch, stack_size);
        memset(scratch->stack, 0, scratch->stack_capacity);
    }
    if (scratch->record_capacity < record_size)
        memset(snapshot_resize_record(scratch, record_size), 0, record_size);
}

static void keep_scratch(struct snapshot *scratch, struct snapshot *snapshot)
{
    snapshot->method = CAPTURE_STOPPED;
    snapshot->registers = scratch->registers;
    snapshot->stack_address = scratch->stack_address;
    memcpy(snapshot_resize_stack(snapshot, scratch->stack_size), scratch->stack,
           scratch->stack_size);
    memcpy(snapshot_resize_record(snapshot, scratch->record_size), scratch->record,
           scratch->record_size);
    uint8_t *spare = snapshot->home_stack;
    snapshot->home_stack = scratch->home_stack;
    snapshot->home_stack_address = scratch->home_stack_address;
    snapshot->home_stack_size = scratch->home_stack_size;
    scratch->home_stack = spare;
}

static char thread_state(const struct live_process *process, pid_t tid)
{
    struct procfs_stat stat;
    return procfs_read_stat(process->tasks, tid, &stat) && !stat.exiting ? stat.state : 'X';
}

static void name_tracer(struct snapshot *snapshot, pid_t tracer)
{
    struct procfs_status status = {.process = tracer};
    char name[32] = "";
    int directory = procfs_open_process(tracer);
    if (directory >= 0) {
        procfs_read_status(directory, "status", &status);
        procfs_read(directory, "comm", name, sizeof name);
        close(directory);
    }
    live_capture_failed(snapshot, "it is running, and is already traced by process %d (%.*s)",
                        status.process, (int)strcspn(name, "\n"), name);
}

static enum stop_result handle_refusal(struct stopping *stopping, struct snapshot *snapshot,
                                       int cause)
{
    struct live_process *process = stopping->batch->process;
    struct procfs_status status;
    if (thread_state(process, snapshot->tid) == 'X' ||
        !procfs_read_thread_status(process->tasks, snapshot->tid, &status)) {
        live_capture_gone(snapshot);
        return STOP_SETTLED;
    }
    if (snapshot->method == CAPTURE_RESTING && !status.tracer)
        return STOP_SETTLED;
    /* With no tracer in sight, a rival may just have left; but a filter refuses every time. */
    if (cause == EPERM && stopping->rival_wait_ns < RIVAL_PATIENCE_NS) {
        uint64_t start = monotonic_ns();
        struct timespec pause = timespec_from_ns(RIVAL_INTERVAL_NS);
        nanosleep(&pause, NULL);
        stopping->rival_wait_ns += monotonic_ns() - start;
        return STOP_AGAIN;
    }
    if (snapshot->method == CAPTURE_RESTING)
        return STOP_SETTLED;
    if (status.tracer)
        name_tracer(snapshot, status.tracer);
    else
        live_capture_failed(
            snapshot, "it is running, and ptrace is refused (%s): see seccomp and other tracers",
            strerror(cause));
    return STOP_SETTLED;
}

static enum stop_outcome await_stop(struct stopping *stopping, pid_t tid, int *signal)
{
    uint64_t start = monotonic_ns();
    for (uint64_t waited = BLOCKED_DEADLINE_NS;; waited += BLOCKED_DEADLINE_NS) {
        enum stop_outcome outcome = tracee_await(tid, start + waited, signal);
        if (outcome != STOP_LATE)
            return outcome;
        char state = thread_state(stopping->batch->process, tid);
        if (state == 'X')
            return STOP_EXITED;
        if (state != 't' && (state != 'R' || stopping->late_count >= LATE_LIMIT))
            return STOP_LATE;
        if (waited >= RUNNABLE_DEADLINE_NS)
            return STOP_LATE;
    }
}

/* From here to the release, the thread waits for jpns. */
static enum stop_result copy_and_release(struct stopping *stopping,
                                         const struct capture_request *request,
                                         struct snapshot *snapshot, int signal)
{
    uint64_t start = monotonic_ns();
    struct live_process *process = stopping->batch->process;
    struct snapshot *scratch = &process->scratch;
    bool present = tracee_registers(request->tid, process->target.cpu, &scratch->registers);
    size_t size = present ? live_stack_size(process, request, &scratch->registers) : 0;
    /* Two short stops are better than one that waits for fresh pages, unless it is the second. */
    bool copying = present && (size <= scratch->stack_capacity || snapshot->pause_ns);
    if (copying)
        live_copy_thread(process, request, scratch);
    bool released = tracee_release(request->tid, signal);
    uint64_t pause = monotonic_ns() - start;
    snapshot->pause_ns = pause > snapshot->pause_ns ? pause : snapshot->pause_ns;

    if (!present || !released) {
        stopping->spent = true;
        live_capture_gone(snapshot);
    } else if (copying) {
        keep_scratch(scratch, snapshot);
    } else {
        prepare_scratch(scratch, size + size / 2, 0);
        return STOP_AGAIN;
    }
    return STOP_SETTLED;
}

static enum stop_result stop_once(struct stopping *stopping, const struct capture_request *request,
                                  struct snapshot *snapshot)
{
    struct live_process *process = stopping->batch->process;
    /* A stop ends some system calls early, so look again at the last moment. */
    enum resting_outcome resting = live_capture_resting(process, request, snapshot);
    if (resting == RESTING_SETTLED ||
        (resting == RESTING_HALTED && thread_state(process, request->tid) == 'D'))
        return STOP_SETTLED;
    if (!tracee_interrupt(request->tid))
        return handle_refusal(stopping, snapshot, errno);

    int signal = 0;
    enum stop_outcome outcome = await_stop(stopping, request->tid, &signal);
    if (outcome == STOP_REACHED)
        return copy_and_release(stopping, request, snapshot, signal);
    stopping->spent = true;
    if (outcome == STOP_EXITED) {
        live_capture_gone(snapshot);
    } else {
        stopping->late_count++;
        if (live_capture_resting(process, request, snapshot) == RESTING_RUNS)
            live_capture_failed(
                snapshot, "it did not stop in time: it is busy in the kernel, or gets no CPU");
    }
    return STOP_SETTLED;
}

static void stop_each(void *context)
{
    struct stopping *stopping = context;
    const struct capture_batch *batch = stopping->batch;
    for (; stopping->next < batch->count && !stopping->spent; stopping->next++) {
        size_t i = stopping->next;
        if (batch->outcomes[i] == RESTING_SETTLED)
            continue;
        prepare_scratch(&batch->process->scratch, SCRATCH_STACK_BYTES,
                        batch->requests[i].record_size);
        while (stop_once(stopping, &batch->requests[i], &batch->snapshots[i]) == STOP_AGAIN)
            continue;
    }
}

static void fail_rest(const struct stopping *stopping, int cause)
{
    const struct capture_batch *batch = stopping->batch;
    for (size_t i = stopping->next; i < batch->count; i++)
        if (batch->outcomes[i] == RESTING_RUNS)
            live_capture_failed(&batch->snapshots[i],
                                "it is running, and jpns cannot start a thread to stop it (%s)",
                                strerror(cause));
}

void live_capture_stopping(const struct capture_batch *batch)
{
    struct live_process *process = batch->process;
    struct stopping stopping = {.batch = batch};
    while (stopping.next < batch->count && batch->outcomes[stopping.next] == RESTING_SETTLED)
        stopping.next++;
    while (stopping.next < batch->count) {
        if (!process->tracer && !(process->tracer = tracer_start(process->target.pid))) {
            fail_rest(&stopping, errno);
            return;
        }
        /* A spent tracer must end before Ctrl-Z takes effect, as its thread may yet stop. */
        sigset_t earlier;
        block_suspension(&earlier);
        tracer_run(process->tracer, stop_each, &stopping);
        if (stopping.spent) {
            tracer_free(process->tracer);
            process->tracer = NULL;
            stopping.spent = false;
        }
        pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    }
}
