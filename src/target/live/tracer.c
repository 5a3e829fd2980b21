#include "target/live/tracer.h"

#include <elf.h>
#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/os/job.h"

/* Interrupts the tracer's waits, which have no timeouts of their own. Ignored by default. */
#define NUDGE SIGURG
#define NUDGE_INTERVAL_NS (10 * NS_PER_MS)
#define IDLE_INTERVAL_NS (200 * NS_PER_MS)
#define SPIN_NS (30 * NS_PER_US)

/* WNOWAIT leaves a signal with its thread, so that it survives if jpns is killed. */
#define PEEK (WSTOPPED | WEXITED | WNOWAIT | __WALL | __WNOTHREAD)

struct tracer {
    pid_t child; /* the target, if jpns is its parent */
    pthread_t thread;
    atomic_int tid;
    atomic_bool ended;
    bool ends_in_handler;
    sem_t asked, answered;
    void (*job)(void *); /* NULL to end */
    void *context;
};

static _Thread_local bool is_tracer;
static _Thread_local pid_t own_child;

static long trace(long request, pid_t tid, long address, uintptr_t data)
{
    return syscall(SYS_ptrace, request, (long)tid, address, data);
}

static bool has_exited(const siginfo_t *event)
{
    /* gVisor reports the stop after an interrupt as death by a signal that does not exist. */
    return event->si_code == CLD_EXITED || event->si_code == CLD_DUMPED ||
           (event->si_code == CLD_KILLED && event->si_status < NSIG);
}

/* The status of a process that jpns started belongs to the code that started it. */
static bool reap(pid_t tid)
{
    siginfo_t event;
    return tid != own_child &&
           (waitid(P_PID, (id_t)tid, &event, (PEEK & ~WNOWAIT) | WNOHANG) == 0 || errno == ECHILD);
}

/*
 * Until traced threads that died are reaped, an exec in their process waits, holding a lock that
 * PTRACE_SEIZE needs, and the process's parent hears of no exit.
 */
static void reap_dead_threads(void)
{
    siginfo_t event;
    do
        event.si_pid = 0;
    while (waitid(P_ALL, 0, &event, PEEK | WNOHANG) == 0 && event.si_pid && has_exited(&event) &&
           reap(event.si_pid));
}

static void on_nudge(int signal)
{
    (void)signal;
    int saved = errno;
    if (is_tracer)
        reap_dead_threads();
    errno = saved;
}

static bool take_within(sem_t *semaphore, uint64_t ns)
{
    struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_REALTIME) + ns);
    return sem_timedwait(semaphore, &deadline) == 0;
}

static void *serve(void *argument)
{
    struct tracer *tracer = argument;
    tracer->tid = (pid_t)syscall(SYS_gettid);
    is_tracer = true;
    own_child = tracer->child;
    sigset_t nudge;
    sigemptyset(&nudge);
    sigaddset(&nudge, NUDGE);
    pthread_sigmask(SIG_UNBLOCK, &nudge, NULL);
    for (;;) {
        while (!take_within(&tracer->asked, IDLE_INTERVAL_NS))
            reap_dead_threads();
        /* libc's end of a thread takes malloc's lock, which an interrupted thread may hold. */
        if (!tracer->job && tracer->ends_in_handler)
            syscall(SYS_exit, 0);
        if (!tracer->job)
            return NULL;
        tracer->job(tracer->context);
        sem_post(&tracer->answered);
    }
}

void block_suspension(sigset_t *earlier)
{
    sigset_t suspending;
    sigemptyset(&suspending);
    sigaddset(&suspending, SIGTSTP);
    sigaddset(&suspending, SIGTTIN);
    sigaddset(&suspending, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &suspending, earlier);
}

/* Each stop would otherwise send SIGCHLD, and so wake another thread while the tracee waits. */
static void silence_stops(void)
{
    struct sigaction action;
    if (sigaction(SIGCHLD, NULL, &action) == 0) {
        action.sa_flags |= SA_NOCLDSTOP;
        sigaction(SIGCHLD, &action, NULL);
    }
}

struct tracer *tracer_start(pid_t pid)
{
    silence_stops();
    sigaction(NUDGE, &(struct sigaction){.sa_handler = on_nudge}, NULL);
    struct tracer *tracer = NEW(struct tracer);
    siginfo_t event;
    if (waitid(P_PID, (id_t)pid, &event, WEXITED | WNOHANG | WNOWAIT) == 0)
        tracer->child = pid;
    sem_init(&tracer->asked, 0, 0);
    sem_init(&tracer->answered, 0, 0);
    if (start_quiet_thread(&tracer->thread, serve, tracer))
        return tracer;
    free(tracer);
    return NULL;
}

void tracer_run_until(struct tracer *tracer, void (*job)(void *), void *context, uint64_t end_ns)
{
    tracer->job = job;
    tracer->context = context;
    uint64_t now = monotonic_ns();
    uint64_t extra_ns = end_ns > now ? end_ns - now : 0;
    sem_post(&tracer->asked);
    for (; !take_within(&tracer->answered, extra_ns + NUDGE_INTERVAL_NS); extra_ns = 0)
        pthread_kill(tracer->thread, NUDGE);
}

void tracer_run(struct tracer *tracer, void (*job)(void *), void *context)
{
    tracer_run_until(tracer, job, context, 0);
}

bool in_tracer(void)
{
    return is_tracer;
}

void tracer_end(struct tracer *tracer, bool in_handler)
{
    if (atomic_exchange(&tracer->ended, true))
        return;
    tracer->job = NULL;
    tracer->ends_in_handler = in_handler;
    sem_post(&tracer->asked);
    /* pthread_join would return before the kernel has released the tracees. */
    struct timespec pause = timespec_from_ns(20 * NS_PER_US);
    while (!tracer->tid || syscall(SYS_tgkill, getpid(), tracer->tid, 0) == 0)
        nanosleep(&pause, NULL);
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    tracer_end(tracer, false);
    /* A thread that left behind libc's back keeps its stack: sanitizers take it to be running. */
    if (!tracer->ends_in_handler)
        pthread_join(tracer->thread, NULL);
    sem_destroy(&tracer->asked);
    sem_destroy(&tracer->answered);
    free(tracer);
}

bool tracee_interrupt(pid_t tid)
{
    if (trace(PTRACE_SEIZE, tid, 0, 0) < 0)
        return false;
    /* This fails only if the thread has gone, which tracee_await reports. */
    trace(PTRACE_INTERRUPT, tid, 0, 0);
    return true;
}

static struct tracee_event next_event(pid_t tid, int flags)
{
    siginfo_t event = {0};
    if (waitid(tid ? P_PID : P_ALL, (id_t)tid, &event, PEEK | flags) < 0)
        return (struct tracee_event){.news = errno == EINTR ? TRACEE_SILENT : TRACEE_EXITED};
    if (!event.si_pid)
        return (struct tracee_event){.news = TRACEE_SILENT};
    if (has_exited(&event))
        return (struct tracee_event){TRACEE_EXITED, reap(event.si_pid) ? event.si_pid : 0, 0};
    bool is_signal = event.si_status < NSIG;
    return (struct tracee_event){TRACEE_STOPPED, event.si_pid, is_signal ? event.si_status : 0};
}

struct tracee_event tracee_poll(pid_t tid)
{
    uint64_t deadline = monotonic_ns() + SPIN_NS;
    for (;;) {
        struct tracee_event event = next_event(tid, WNOHANG);
        if (event.news != TRACEE_SILENT || monotonic_ns() >= deadline)
            return event;
    }
}

struct tracee_event tracee_await(pid_t tid, uint64_t deadline_ns)
{
    for (;;) {
        bool late = monotonic_ns() >= deadline_ns;
        struct tracee_event event = next_event(tid, late ? WNOHANG : 0);
        if (event.news != TRACEE_SILENT || late)
            return event;
    }
}

bool tracee_registers(pid_t tid, const struct cpu *cpu, struct registers *registers)
{
    uint64_t set[64];
    struct iovec block = {set, sizeof set};
    if (trace(PTRACE_GETREGSET, tid, NT_PRSTATUS, (uintptr_t)&block) < 0 ||
        block.iov_len < cpu->register_set_size)
        return false;
    cpu->decode_register_set((const uint8_t *)set, registers);
    return true;
}

bool tracee_release(pid_t tid, int signal)
{
    return trace(PTRACE_DETACH, tid, 0, (uintptr_t)signal) == 0;
}
