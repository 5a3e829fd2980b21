/*
 * Stops running threads, only to copy them. A thread on a CPU stops at once, and is released before
 * the next is asked. One that waits for a CPU stops only when it gets one, so the next is asked
 * meanwhile: otherwise the dump of an overloaded JVM would wait for every thread's turn in a row.
 */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/live/process.h"
#include "target/live/tracer.h"
#include "target/proc/thread_probe.h"

/* How long to wait when none of the threads asked has stopped. A blocked one may never. */
#define BLOCKED_DEADLINE_NS (20 * NS_PER_MS)
#define RUNNABLE_DEADLINE_NS (1000 * NS_PER_MS)
/* Another jpns lets go of a thread in a moment. */
#define RIVAL_PATIENCE_NS (100 * NS_PER_MS)
#define RIVAL_INTERVAL_NS (500 * NS_PER_US)

enum {
    SCRATCH_STACK_BYTES = 64 << 10,
    ASKED_LIMIT = 64,
};

/* A pass goes over the batch once, and leaves some threads unsettled for the next. */
struct stopping {
    const struct capture_batch *batch;
    size_t asked[ASKED_LIMIT]; /* indexes of the threads that have yet to stop */
    size_t asked_count;
    size_t stack_bytes; /* that the scratch must hold in the next pass */
    bool met_rival;
    uint64_t rival_deadline;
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
    memcpy(snapshot->watched, scratch->watched, sizeof snapshot->watched);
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
    struct memory_copy spare_copy = snapshot->more;
    snapshot->more = scratch->more;
    scratch->more = spare_copy;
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

/* Gives whether the thread is settled. */
static bool handle_refusal(struct stopping *stopping, struct snapshot *snapshot, int cause)
{
    struct live_process *process = stopping->batch->process;
    struct procfs_status status;
    if (thread_state(process, snapshot->tid) == 'X' ||
        !procfs_read_thread_status(process->tasks, snapshot->tid, &status)) {
        live_capture_gone(snapshot);
        return true;
    }
    /* Even with no tracer in sight: a rival may just have left, or be in another namespace. */
    if (!stopping->rival_deadline)
        stopping->rival_deadline = monotonic_ns() + RIVAL_PATIENCE_NS;
    if (cause == EPERM && monotonic_ns() < stopping->rival_deadline) {
        stopping->met_rival = true;
        return false;
    }
    if (snapshot->method == CAPTURE_RESTING)
        return true;
    if (status.tracer)
        name_tracer(snapshot, status.tracer);
    else
        live_capture_failed(snapshot,
                            "it is running, and ptrace is refused (%s): look for a seccomp filter "
                            "or another tracer",
                            strerror(cause));
    return true;
}

static bool is_overdue(const struct capture_request *request)
{
    return request->deadline_ns && monotonic_ns() >= request->deadline_ns;
}

static void ask_to_stop(struct stopping *stopping, size_t index)
{
    const struct capture_batch *batch = stopping->batch;
    struct snapshot *snapshot = &batch->snapshots[index];
    /* A stop ends some system calls early, so look again at the last moment. */
    batch->outcomes[index] =
        live_capture_resting(batch->process, &batch->requests[index], snapshot);
    if (batch->outcomes[index] == RESTING_SETTLED)
        return;
    if (is_overdue(&batch->requests[index])) {
        live_capture_failed(snapshot, "it is running, and there was no time left to stop it");
        batch->outcomes[index] = RESTING_SETTLED;
    } else if (tracee_interrupt(snapshot->tid)) {
        stopping->asked[stopping->asked_count++] = index;
    } else if (handle_refusal(stopping, snapshot, errno)) {
        batch->outcomes[index] = RESTING_SETTLED;
    }
}

/* The counts of a thread on a CPU lag behind. Only with its file open is that worth the time. */
static void note_exact_progress(const struct live_process *process, struct snapshot *snapshot)
{
    struct thread_probe *probe = live_polled_probe(process, snapshot->tid);
    struct thread_progress progress;
    if (probe && probe_progress(probe, &progress)) {
        snapshot->cpu_ns = progress.cpu_ns;
        snapshot->run_count = progress.run_count;
    }
}

/* Until the release, the thread waits for jpns. Gives whether it is settled. */
static bool copy_and_release(struct stopping *stopping, const struct capture_request *request,
                             struct snapshot *snapshot, int signal)
{
    uint64_t start = monotonic_ns();
    struct live_process *process = stopping->batch->process;
    struct snapshot *scratch = &process->scratch;
    bool present = tracee_registers(request->tid, process->target.cpu, &scratch->registers);
    size_t size = present ? live_stack_size(process, request, &scratch->registers) : 0;
    /* Two short stops are better than one that waits for fresh pages, but there is no third. */
    bool copying = present && (size <= scratch->stack_capacity || snapshot->pause_ns);
    if (copying) {
        live_copy_thread(process, request, scratch);
        note_exact_progress(process, snapshot);
    }
    bool released = tracee_release(request->tid, signal);
    snapshot->pause_ns = MAX(snapshot->pause_ns, monotonic_ns() - start);

    if (!present || !released) {
        process->tracer_spent = true; /* it was killed, and is yet to be reaped */
        live_capture_gone(snapshot);
        return true;
    }
    if (copying) {
        keep_scratch(scratch, snapshot);
        live_count_stack(process, snapshot);
    } else {
        stopping->stack_bytes = MAX(stopping->stack_bytes, size + size / 4);
    }
    return copying;
}

/* False for news of a thread that was not asked: the process is exiting or in an exec. */
static bool handle_event(struct stopping *stopping, struct tracee_event event)
{
    const struct capture_batch *batch = stopping->batch;
    for (size_t i = 0; i < stopping->asked_count; i++) {
        size_t index = stopping->asked[i];
        struct snapshot *snapshot = &batch->snapshots[index];
        if (snapshot->tid != event.tid)
            continue;
        stopping->asked[i] = stopping->asked[--stopping->asked_count];
        if (event.news == TRACEE_EXITED)
            live_capture_gone(snapshot);
        if (event.news == TRACEE_EXITED ||
            copy_and_release(stopping, &batch->requests[index], snapshot, event.signal))
            batch->outcomes[index] = RESTING_SETTLED;
        return true;
    }
    return false;
}

static bool any_can_stop(const struct stopping *stopping)
{
    const struct capture_batch *batch = stopping->batch;
    for (size_t i = 0; i < stopping->asked_count; i++) {
        const struct capture_request *request = &batch->requests[stopping->asked[i]];
        char state = thread_state(batch->process, request->tid);
        if (state == 't' || (state == 'R' && !is_overdue(request)))
            return true;
    }
    return false;
}

static struct tracee_event await_any(const struct stopping *stopping)
{
    uint64_t start = monotonic_ns();
    for (uint64_t wait = BLOCKED_DEADLINE_NS;; wait += BLOCKED_DEADLINE_NS) {
        struct tracee_event event = tracee_await(ANY_TRACEE, start + wait);
        if (event.news != TRACEE_SILENT || wait >= RUNNABLE_DEADLINE_NS || !any_can_stop(stopping))
            return event;
    }
}

static void make_pass(void *context)
{
    struct stopping *stopping = context;
    const struct capture_batch *batch = stopping->batch;
    for (size_t next = 0;;) {
        while (next < batch->count && batch->outcomes[next] == RESTING_SETTLED)
            next++;
        bool may_ask = next < batch->count && stopping->asked_count < ASKED_LIMIT;
        struct tracee_event event = {.news = TRACEE_SILENT};
        if (stopping->asked_count)
            event = tracee_poll(ANY_TRACEE);
        if (event.news == TRACEE_SILENT && may_ask) {
            ask_to_stop(stopping, next++);
            continue;
        }
        if (event.news == TRACEE_SILENT && stopping->asked_count)
            event = await_any(stopping);
        if (event.news == TRACEE_SILENT || !handle_event(stopping, event) ||
            batch->process->tracer_spent)
            break;
    }
    /* These threads could still stop at any moment. */
    batch->process->tracer_spent |= stopping->asked_count > 0;
}

static void give_up_on_asked(struct stopping *stopping)
{
    const struct capture_batch *batch = stopping->batch;
    while (stopping->asked_count) {
        size_t index = stopping->asked[--stopping->asked_count];
        struct snapshot *snapshot = &batch->snapshots[index];
        if (live_capture_resting(batch->process, &batch->requests[index], snapshot) == RESTING_RUNS)
            live_capture_failed(
                snapshot, "it did not stop in time: it is busy in the kernel, or gets no CPU");
        batch->outcomes[index] = RESTING_SETTLED;
    }
}

static void fail_unsettled(const struct capture_batch *batch, const char *reason)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->outcomes[i] == RESTING_RUNS)
            live_capture_failed(&batch->snapshots[i], "it is running, and %s", reason);
}

/* False if there is nothing left to do. */
static bool prepare_pass(struct stopping *stopping)
{
    const struct capture_batch *batch = stopping->batch;
    bool any = false;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->outcomes[i] != RESTING_SETTLED) {
            any = true;
            prepare_scratch(&batch->process->scratch, stopping->stack_bytes,
                            batch->requests[i].record_size);
        }
    struct timespec pause = timespec_from_ns(RIVAL_INTERVAL_NS);
    if (any && stopping->met_rival)
        nanosleep(&pause, NULL);
    stopping->met_rival = false;
    return any;
}

/* False if no thread can be started for it. */
static bool run_in_tracer(struct live_process *process, void (*job)(void *), void *context,
                          uint64_t end_ns)
{
    if (!process->tracer)
        process->tracer = tracer_start(process->target.pid);
    if (!process->tracer)
        return false;
    sigset_t earlier;
    block_suspension(&earlier);
    tracer_run_until(process->tracer, job, context, end_ns);
    if (process->tracer_spent) {
        tracer_free(process->tracer);
        process->tracer = NULL;
        process->tracer_spent = false;
    }
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return true;
}

void live_capture_stopping(const struct capture_batch *batch)
{
    struct live_process *process = batch->process;
    struct stopping stopping = {.batch = batch, .stack_bytes = SCRATCH_STACK_BYTES};
    while (!process->tracer_spent && prepare_pass(&stopping)) {
        if (in_tracer()) {
            make_pass(&stopping);
        } else if (!run_in_tracer(process, make_pass, &stopping, 0)) {
            fail_unsettled(batch, "jpns cannot start a thread to stop it: " NO_THREAD_ADVICE);
            return;
        }
        give_up_on_asked(&stopping);
    }
    fail_unsettled(batch, "its turn came after a thread that would not stop");
}

void live_run_stopping_job(struct target *target, void (*job)(void *), void *context,
                           uint64_t end_ns)
{
    if (!run_in_tracer(live_process_of(target), job, context, end_ns))
        job(context); /* whose captures say what is wrong */
}

bool live_job_must_end(struct target *target)
{
    return live_process_of(target)->tracer_spent;
}
