/* Reads a thread that is blocked in the kernel, without stopping or waking it. */
#include <errno.h>
#include <stdio.h>

#include "target/live/process.h"
#include "target/proc/thread_probe.h"

enum {
    ATTEMPT_LIMIT = 4
};

void live_capture_failed(struct snapshot *snapshot, const char *format, ...)
{
    snapshot->method = CAPTURE_FAILED;
    snapshot->registers = (struct registers){0};
    snapshot->stack_size = snapshot->home_stack_size = 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(snapshot->failure, sizeof snapshot->failure, format, arguments);
    va_end(arguments);
}

void live_capture_gone(struct snapshot *snapshot)
{
    live_capture_failed(snapshot, "the thread has exited");
    snapshot->exited = true;
    snapshot->record_size = 0;
}

static bool note_progress(struct thread_probe *probe, struct thread_progress *progress,
                          struct snapshot *snapshot)
{
    if (!probe_progress(probe, progress))
        return false;
    snapshot->cpu_known = true;
    snapshot->cpu_ns = progress->cpu_ns;
    snapshot->run_count = progress->run_count;
    return true;
}

/* The copy is whole if the thread has not been on a CPU since `progress` was read. */
static bool stayed_put(struct thread_probe *probe, struct thread_progress *progress,
                       struct snapshot *snapshot)
{
    struct thread_progress before = *progress;
    uint64_t sp;
    uint64_t pc;
    if (before.coarse && probe_position(probe, &sp, &pc) < POSITION_IN_SYSTEM_CALL)
        return false;
    return note_progress(probe, progress, snapshot) && progress_equal(&before, progress);
}

static bool copy_frozen(struct live_process *process, const struct capture_request *request,
                        struct snapshot *snapshot)
{
    const struct registers *registers = live_frozen_registers(process, request->tid);
    if (!registers)
        return false;
    snapshot->registers = *registers;
    snapshot->method = CAPTURE_STOPPED;
    live_copy_thread(process, request, snapshot);
    return live_is_frozen(&process->target); /* Ctrl-Z can end a freeze at any moment */
}

static enum resting_outcome capture(struct live_process *process, struct thread_probe *probe,
                                    const struct capture_request *request,
                                    struct snapshot *snapshot)
{
    struct thread_progress progress = {0};
    note_progress(probe, &progress, snapshot);
    if (copy_frozen(process, request, snapshot))
        return RESTING_SETTLED;
    for (int attempt = 0; attempt < ATTEMPT_LIMIT; attempt++) {
        uint64_t sp;
        uint64_t pc;
        enum thread_position position = probe_position(probe, &sp, &pc);
        if (position == POSITION_RUNNING)
            break;
        if (position == POSITION_GONE) {
            live_capture_gone(snapshot);
            return RESTING_SETTLED;
        }
        if (position == POSITION_HIDDEN) {
            /* Stopping it blindly could interrupt a system call. */
            live_capture_failed(snapshot,
                                "its syscall file in /proc is unreadable (%s); try --freeze",
                                strerror(errno));
            return RESTING_SETTLED;
        }
        snapshot->method = CAPTURE_RESTING;
        snapshot->registers = (struct registers){.pc = pc};
        snapshot->call = probe->call;
        register_set(&snapshot->registers, process->target.cpu->sp, sp);
        live_copy_thread(process, request, snapshot);
        if (stayed_put(probe, &progress, snapshot))
            return position == POSITION_HALTED ? RESTING_HALTED : RESTING_SETTLED;
    }
    snapshot->method = CAPTURE_FAILED;
    return RESTING_RUNS;
}

enum resting_outcome live_capture_resting(struct live_process *process,
                                          const struct capture_request *request,
                                          struct snapshot *snapshot)
{
    struct thread_probe *polled = live_polled_probe(process, request->tid);
    struct thread_probe own = probe_for(process->tasks, request->tid);
    enum resting_outcome outcome = capture(process, polled ? polled : &own, request, snapshot);
    probe_close(&own);
    if (outcome != RESTING_RUNS)
        live_count_stack(process, snapshot);
    return outcome;
}
