/* Holds every thread in a ptrace stop. The tracer's end, for whatever reason, is the thaw. */
#include <errno.h>

#include "base/clock.h"
#include "target/live/process.h"
#include "target/live/tracer.h"

#define FREEZE_DEADLINE_NS (500 * NS_PER_MS)
#define RIVAL_PATIENCE_NS (20 * NS_PER_MS)

enum {
    ROUND_LIMIT = 100
};

static const int suspending[] = {SIGTSTP, SIGTTIN, SIGTTOU};

struct held_thread {
    pid_t tid;
    bool seized;
    bool stopped;
    struct registers registers;
};

struct freeze {
    struct live_process *process;
    struct tracer *tracer;
    struct map threads; /* by tid */
    struct arena arena;
    size_t missed;
    volatile sig_atomic_t over;
    struct sigaction displaced[COUNT_OF(suspending)];
};

/* jpns has one target, and a signal handler has no argument. */
static struct freeze *current;

static bool is_gone(const struct live_process *process, pid_t tid)
{
    struct procfs_stat stat;
    return !procfs_read_stat(process->tasks, tid, &stat) || stat.exiting;
}

static void seize(struct freeze *freeze, struct held_thread *thread, uint64_t patient_until)
{
    struct timespec pause = timespec_from_ns(200 * NS_PER_US);
    while (!(thread->seized = tracee_interrupt(thread->tid))) {
        if (is_gone(freeze->process, thread->tid))
            return;
        if (monotonic_ns() >= patient_until) {
            freeze->missed++;
            return;
        }
        nanosleep(&pause, NULL);
    }
}

static void await(struct freeze *freeze, struct held_thread *thread, uint64_t deadline)
{
    enum tracee_news news = tracee_await(thread->tid, deadline).news;
    thread->stopped =
        news == TRACEE_STOPPED &&
        tracee_registers(thread->tid, freeze->process->target.cpu, &thread->registers);
    freeze->missed += news == TRACEE_SILENT && !is_gone(freeze->process, thread->tid);
}

/* Gives whether there were any. */
static bool stop_new_threads(struct freeze *freeze)
{
    pid_list tids = {0};
    VEC(struct held_thread *) fresh = {0};
    procfs_list_ids(freeze->process->tasks, ".", &tids);
    uint64_t patient_until = monotonic_ns() + RIVAL_PATIENCE_NS;
    VEC_EACH(&tids, tid) {
        if (map_get(&freeze->threads, (uint64_t)*tid))
            continue;
        struct held_thread *thread = ARENA_NEW(&freeze->arena, struct held_thread);
        thread->tid = *tid;
        map_put(&freeze->threads, (uint64_t)*tid, thread);
        seize(freeze, thread, patient_until);
        if (thread->seized)
            VEC_PUSH(&fresh, thread);
    }
    uint64_t deadline = monotonic_ns() + FREEZE_DEADLINE_NS;
    VEC_EACH(&fresh, thread)
        await(freeze, *thread, deadline);
    bool any = fresh.count > 0;
    VEC_FREE(&fresh);
    VEC_FREE(&tids);
    return any;
}

/* Threads start others until they are stopped themselves. */
static void stop_all(void *context)
{
    for (int round = 0; round < ROUND_LIMIT && stop_new_threads(context); round++)
        continue;
}

static void end_freeze(struct freeze *freeze, bool in_handler)
{
    if (freeze->over)
        return;
    freeze->over = true;
    tracer_end(freeze->tracer, in_handler);
    for (size_t i = 0; i < COUNT_OF(suspending); i++)
        sigaction(suspending[i], &freeze->displaced[i], NULL);
}

static void thaw_and_suspend(int signal)
{
    int saved = errno;
    if (current && !current->over) {
        end_freeze(current, true);
    } else { /* a line editor has put this handler back */
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    raise(signal);
    errno = saved;
}

static void thaw_on_suspension(struct freeze *freeze)
{
    current = freeze;
    struct sigaction action = {.sa_handler = thaw_and_suspend, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(suspending); i++) {
        sigaction(suspending[i], NULL, &freeze->displaced[i]);
        if (freeze->displaced[i].sa_handler != SIG_IGN)
            sigaction(suspending[i], &action, NULL);
    }
}

bool live_freeze(struct target *target, struct error *error)
{
    struct live_process *process = live_process_of(target);
    if (live_is_frozen(target))
        return true;
    live_thaw(target);
    struct tracer *tracer = tracer_start(target->pid);
    if (!tracer)
        return fail(error, ERROR_LIMIT,
                    "cannot start a thread to freeze process %d: " NO_THREAD_ADVICE, target->pid);
    struct freeze *freeze = process->freeze = NEW(struct freeze);
    freeze->process = process;
    freeze->tracer = tracer;

    sigset_t earlier;
    block_suspension(&earlier);
    thaw_on_suspension(freeze);
    tracer_run(tracer, stop_all, freeze);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    if (live_is_alive(target))
        return true;
    live_thaw(target);
    return fail(error, ERROR_ENDED, "process %d has exited or replaced its program", target->pid);
}

void live_thaw(struct target *target)
{
    struct live_process *process = live_process_of(target);
    struct freeze *freeze = process->freeze;
    if (!freeze)
        return;
    sigset_t earlier;
    block_suspension(&earlier);
    end_freeze(freeze, false);
    current = process->freeze = NULL;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    tracer_free(freeze->tracer);
    map_free(&freeze->threads);
    arena_free(&freeze->arena);
    free(freeze);
}

bool live_is_frozen(struct target *target)
{
    const struct freeze *freeze = live_process_of(target)->freeze;
    return freeze && !freeze->over;
}

size_t live_freeze_missed(struct target *target)
{
    const struct freeze *freeze = live_process_of(target)->freeze;
    return freeze ? freeze->missed : 0;
}

const struct registers *live_frozen_registers(const struct live_process *process, pid_t tid)
{
    const struct freeze *freeze = process->freeze;
    const struct held_thread *thread =
        freeze && !freeze->over ? map_get(&freeze->threads, (uint64_t)tid) : NULL;
    return thread && thread->stopped ? &thread->registers : NULL;
}
