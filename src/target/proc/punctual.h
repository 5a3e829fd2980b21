/*
 * Waking on time. A thread that has just woken keeps its CPU for some milliseconds, so a timer on
 * the same CPU would never see the start of its bursts.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/*
 * Since Linux 6.12, a thread that asks for shorter slices may preempt others, and gets no more CPU
 * time for that. The threads that it starts inherit this.
 */
void punctual_ask_for_short_slices(void);

/* A zeroed one avoids no CPU. */
struct avoided_cpu {
    int number;
    uint64_t next_look_ns, until_ns;
    uint64_t barred_until_ns; /* since the scheduler has put the caller there of late */
};

/* For a caller that woke late: if that thread shares its CPU, it avoids the CPU for a while. */
void punctual_avoid_thread(struct avoided_cpu *avoided, int tasks, pid_t tid);

/* Wakes on another CPU than that, if it may use one. A signal ends it early. */
void punctual_sleep_until(struct avoided_cpu *avoided, uint64_t time_ns);
