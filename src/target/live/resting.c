/* Reads a thread that is blocked in the kernel, without stopping or waking it. */
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/span.h"
#include "target/live/process.h"
#include "target/proc/thread_probe.h"

enum {
    ATTEMPT_LIMIT = 4,
    CALLEE_BYTES = 4096, /* below a saved sp, where the VM's frames name a class that is awaited */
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

static bool read_saved_sp(const struct capture_request *request, const struct snapshot *snapshot,
                          uint64_t *sp)
{
    return request->saved_sp_offset &&
           span_copy((struct span){snapshot->record, snapshot->record_size},
                     request->saved_sp_offset, sp, sizeof *sp) &&
           *sp >= request->stack_low && *sp < request->stack_high;
}

/* With no word from the kernel on whether the thread ran, two copies must agree instead. */
static bool copy_from_saved_sp(struct live_process *process, const struct capture_request *request,
                               struct snapshot *snapshot)
{
    uint64_t sp;
    uint64_t sp_then;
    live_copy_record(process, request, snapshot);
    if (!read_saved_sp(request, snapshot, &sp))
        return false;
    struct snapshot first = {0};
    register_set(&first.registers, process->target.cpu->sp,
                 sp - MIN(sp - request->stack_low, (uint64_t)CALLEE_BYTES));
    snapshot->registers = first.registers;
    live_copy_thread(process, request, &first);
    live_copy_thread(process, request, snapshot);
    /* The callees' frames below the return address may change. */
    uint64_t from = sp - sizeof sp - first.stack_address;
    bool same = read_saved_sp(request, snapshot, &sp_then) && sp_then == sp &&
                span_equal((struct span){first.record, first.record_size},
                           (struct span){snapshot->record, snapshot->record_size}) &&
                span_equal(span_from((struct span){first.stack, first.stack_size}, from),
                           span_from((struct span){snapshot->stack, snapshot->stack_size}, from));
    snapshot_free(&first);
    return same;
}

/* Stopping the thread blindly could interrupt a system call. */
static void capture_hidden(struct live_process *process, const struct capture_request *request,
                           struct snapshot *snapshot)
{
    if (errno != ENOENT) {
        live_capture_failed(snapshot, "its syscall file in /proc is unreadable (%s)%s",
                            strerror(errno),
                            error_code_of(errno) == ERROR_LIMIT ? "" : "; try --freeze");
        return;
    }
    bool copied = false;
    for (int attempt = 0; !copied && attempt < ATTEMPT_LIMIT; attempt++)
        copied = copy_from_saved_sp(process, request, snapshot);
    size_t size = copied ? snapshot->stack_size : 0;
    live_capture_failed(snapshot, "/proc hides its registers, as gVisor does, so %s; try --freeze",
                        copied ? "its innermost native frames are unknown"
                               : "its stack cannot be found");
    snapshot->stack_size = size;
}

static void copy_at(struct live_process *process, const struct thread_probe *probe, uint64_t sp,
                    uint64_t pc, const struct capture_request *request, struct snapshot *snapshot)
{
    snapshot->method = CAPTURE_RESTING;
    snapshot->registers = (struct registers){.pc = pc};
    snapshot->call = probe->call;
    register_set(&snapshot->registers, process->target.cpu->sp, sp);
    live_copy_thread(process, request, snapshot);
}

/* A poll makes the first two readings of a capture. */
static bool copy_as_polled(struct live_process *process, struct thread_probe *probe,
                           const struct capture_request *request, struct snapshot *snapshot)
{
    struct polled_rest rest;
    if (!live_take_polled_rest(process, request->tid, &rest) || process->freeze)
        return false;
    copy_at(process, probe, rest.sp, rest.pc, request, snapshot);
    return stayed_put(probe, &(struct thread_progress){rest.cpu_ns, rest.run_count, false},
                      snapshot);
}

static enum resting_outcome capture(struct live_process *process, struct thread_probe *probe,
                                    const struct capture_request *request,
                                    struct snapshot *snapshot)
{
    if (copy_as_polled(process, probe, request, snapshot))
        return RESTING_SETTLED;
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
            capture_hidden(process, request, snapshot);
            return RESTING_SETTLED;
        }
        copy_at(process, probe, sp, pc, request, snapshot);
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
