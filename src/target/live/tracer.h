/*
 * All use of ptrace, in a disposable thread. A thread that never reaches its stop cannot be
 * detached from, but the kernel releases it when its tracer ends, just as when jpns is killed.
 *
 * Any other thread that jpns starts must block SIGTSTP, SIGTTIN and SIGTTOU: otherwise Ctrl-Z
 * could suspend the tracer while it holds a thread. start_quiet_thread sees to that.
 */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <sys/types.h>

#include "arch/cpu.h"

#define NO_THREAD_ADVICE "look at `ulimit -u`, `ulimit -v` and pids.max"

struct tracer;

/* Adds the signals that suspend a program at a terminal to the calling thread's mask. */
void block_suspension(sigset_t *earlier);

/* For the threads of one process. NULL, with errno, if no thread can be started. */
struct tracer *tracer_start(pid_t pid);
/* Runs the job in the tracer's thread and waits for it. Call block_suspension first. */
void tracer_run(struct tracer *tracer, void (*job)(void *), void *context);
/* The same for a job that is meant to last until `end_ns`. Its waits cannot time out before. */
void tracer_run_until(struct tracer *tracer, void (*job)(void *), void *context, uint64_t end_ns);
/* Whether the calling thread is a tracer's. */
bool in_tracer(void);
/* Returns once all that it held is released. A signal handler may call it. Harmless twice. */
void tracer_end(struct tracer *tracer, bool in_handler);
/* Ends it first. Accepts NULL. */
void tracer_free(struct tracer *tracer);

/* The rest is for jobs. */

enum {
    ANY_TRACEE = 0
};

enum tracee_news {
    TRACEE_SILENT,
    TRACEE_STOPPED,
    TRACEE_EXITED, /* with a tid of 0 if there is no such tracee, or no more of any */
};

struct tracee_event {
    enum tracee_news news;
    pid_t tid;
    int signal; /* one that the thread was about to take, and must get from tracee_release */
};

/*
 * Asks a thread to stop, without a signal. Unless it does, only the tracer's end lets go of it.
 * A refusal leaves its cause in errno.
 */
bool tracee_interrupt(pid_t tid);
/* Looks for some microseconds: enough for a thread that is on another CPU. */
struct tracee_event tracee_poll(pid_t tid);
/* Sleeps, until at most 10 ms past the deadline. */
struct tracee_event tracee_await(pid_t tid, uint64_t deadline_ns);
bool tracee_registers(pid_t tid, const struct cpu *cpu, struct registers *registers);
bool tracee_release(pid_t tid, int signal);
