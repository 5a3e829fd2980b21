/* Follows many threads of a live target cheaply, by keeping their /proc files open. */
#pragma once

#include "target/target.h"

struct thread_activity {
    /* It may have run since the last poll. If not, a capture made since then is still right. */
    bool ran;
    bool running; /* on a CPU or waiting for one */
    /* For a running thread, the kernel adds to this only at each tick: every 1 to 10 ms. */
    uint64_t cpu_ns;
    uint64_t run_count; /* as in a snapshot */
};

/*
 * One system call for a thread that still rests, and two for any other. False if the thread has
 * gone. The first poll opens its files and says `ran`; captures then use those files too. That
 * raises the soft RLIMIT_NOFILE to the hard one and uses up to half of it; threads beyond that are
 * opened for each poll.
 */
bool live_poll_thread(struct target *target, pid_t tid, struct thread_activity *activity);

/* What the next poll would give as `cpu_ns`. It does not count as one. */
bool live_thread_cpu(struct target *target, pid_t tid, uint64_t *cpu_ns);

/* The CPU time of all its threads, past and present. */
bool live_process_cpu(struct target *target, uint64_t *cpu_ns);

/* For a thread that will not be polled again. target_close does so for all. */
void live_end_polls(struct target *target, pid_t tid);
