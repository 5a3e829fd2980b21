/* What /proc tells of a thread without disturbing it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "arch/system_call.h"

/* Its files are opened on first use, and stay open until probe_close. */
struct thread_probe {
    int tasks; /* borrowed */
    pid_t tid;
    int schedstat, syscall;
    struct system_call call; /* as of the last probe_position */
};

static inline struct thread_probe probe_for(int tasks, pid_t tid)
{
    return (struct thread_probe){tasks, tid, -1, -1, {.number = -1}};
}

void probe_close(struct thread_probe *probe);

struct thread_progress {
    uint64_t cpu_ns;
    uint64_t run_count;
    /* The kernel has no schedstat: time is in ticks, and a run is counted only when it ends. */
    bool coarse;
};

/* Fails if the thread has gone. */
bool probe_progress(struct thread_probe *probe, struct thread_progress *progress);

static inline bool progress_equal(const struct thread_progress *a, const struct thread_progress *b)
{
    return a->cpu_ns == b->cpu_ns && a->run_count == b->run_count;
}

enum thread_position {
    POSITION_GONE,
    POSITION_HIDDEN,  /* the kernel will not say; errno has the cause */
    POSITION_RUNNING, /* or waiting for a CPU */
    POSITION_IN_SYSTEM_CALL,
    POSITION_HALTED, /* at any instruction: by a page fault, a stop signal or a freezer */
};

/* Sets sp and pc for the last two. */
enum thread_position probe_position(struct thread_probe *probe, uint64_t *sp, uint64_t *pc);
enum thread_position parse_position(const char *line, uint64_t *sp, uint64_t *pc);
