/*
 * The kernel's cpu-clock event, which copies a running thread's registers and stack and stops
 * nothing. There is one ring for each CPU, so locked memory does not grow with the threads.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"
#include "target/snapshot.h"

struct perf_sample {
    uint64_t time_ns; /* monotonic, like all times here */
    pid_t tid;
    pid_t source; /* the armed thread whose event this is, or was inherited from */
    uint64_t event_id;
    bool inherited;
    bool stack_cut; /* the copy is as large as one can be, so the stack may go on */
    struct registers registers;
    size_t kernel_start, kernel_count; /* in perf_batch.kernel_pcs, innermost first */
    size_t stack_start, stack_size;    /* in perf_batch.stacks */
};

enum perf_news_kind {
    PERF_THREAD_STARTED,
    PERF_THREAD_NAMED,
    PERF_THREAD_EXITED,
};

/* Comes only from threads that are armed, or that inherited events. */
struct perf_news {
    uint64_t time_ns;
    enum perf_news_kind kind;
    pid_t tid;
    pid_t creator; /* PERF_THREAD_STARTED */
    char name[16]; /* PERF_THREAD_NAMED */
};

/* Reuse one between calls. A zeroed one is empty. */
struct perf_batch {
    VEC(struct perf_sample) samples;
    VEC(struct perf_news) news; /* in order of time */
    VEC(uint64_t) kernel_pcs;
    struct text stacks;
    uint64_t lost;
    bool library_loaded;
};

struct perf_options {
    uint64_t period_ns;
    bool inherit; /* a thread that an armed one starts is sampled from its first instruction */
};

struct perf;

/* Arms no thread yet. The error says why perf events are not to be had, and how to allow them. */
struct perf *perf_open(pid_t pid, const struct cpu *cpu, const struct perf_options *options,
                       struct error *error);
/* Accepts NULL. */
void perf_close(struct perf *perf);

/* Without the privilege, time in the kernel is not sampled at all. */
bool perf_samples_kernel(const struct perf *perf);

/* How many more threads can be armed: each takes one descriptor for every CPU. */
size_t perf_room(const struct perf *perf);
bool perf_arm(struct perf *perf, pid_t tid, struct error *error);
/* The kernel copies on past a stack's base, into whatever is mapped there. That is then dropped. */
void perf_set_stack_base(struct perf *perf, pid_t tid, uint64_t base);
/* Frees the events of threads that have exited and left no heirs. */
void perf_reap(struct perf *perf);

/* Replaces the batch's contents with all that came since the last call. */
void perf_take(struct perf *perf, struct perf_batch *batch);
void perf_batch_free(struct perf_batch *batch);

/* The snapshot borrows the batch's memory: do not free it. */
struct snapshot perf_snapshot(const struct perf_batch *batch, const struct perf_sample *sample,
                              const struct cpu *cpu);

/* Whether a library was mapped over `pc` after `time_ns`, as far as the last few seconds tell. */
bool perf_remapped_since(struct perf *perf, uint64_t pc, uint64_t time_ns);
/* Brings perf_remapped_since up to date. Gives the time of the newest mapping, or 0. */
uint64_t perf_catch_up(struct perf *perf);
