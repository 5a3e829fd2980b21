/*
 * How long a thread has not run. The scheduler notes when it last did, on the clock of that CPU.
 * The CPUs' clocks drift apart, so jpns visits the CPU to read the same clock.
 */
#pragma once

#include "target/proc/procfs.h"

/* A zeroed one is empty. Each CPU is visited once, so results are as of that time. */
struct idle_clock {
    VEC(uint64_t) cpus; /* 0 before the visit, and 1 if the clock cannot be read */
};

struct idle_time {
    uint64_t ms; /* at least */
    uint64_t cpu_ns;
};

/* `stat` was read just now. False for a thread that could run, or if the kernel does not say. */
bool idle_time_read(struct idle_clock *clock, int tasks, pid_t tid, const struct procfs_stat *stat,
                    struct idle_time *time);
void idle_clock_free(struct idle_clock *clock);
