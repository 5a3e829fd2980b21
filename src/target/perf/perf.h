/*
 * Perf events, which copy a running thread's registers and stack and stop nothing. There is one
 * ring for each CPU, so locked memory does not grow with the threads.
 */
#pragma once

#include "base/error.h"
#include "target/perf/probes.h"
#include "target/perf/ring.h"

struct perf;

/* Arms no thread yet. The error says why perf events are not to be had, and how to allow them. */
struct perf *perf_open(pid_t pid, const struct cpu *cpu, const struct perf_options *options,
                       struct error *error);
/* Accepts NULL. */
void perf_close(struct perf *perf);

/* Without the privilege, time in the kernel is not sampled at all. */
bool perf_samples_kernel(const struct perf *perf);

/* How many more threads can be armed: each takes one descriptor for every CPU and probe. */
size_t perf_room(const struct perf *perf);
bool perf_arm(struct perf *perf, pid_t tid, struct error *error);
/* The kernel copies on past a stack's base, into whatever is mapped there. That is then dropped. */
void perf_set_stack_base(struct perf *perf, pid_t tid, uint64_t base);
/* Frees the events of threads that have exited and left no heirs. */
void perf_reap(struct perf *perf);

/* Replaces the batch's contents with all that came since the last call. */
void perf_take(struct perf *perf, struct perf_batch *batch);
/*
 * Whether that would bring more than a moderate number of samples. While neither is called, a
 * thread of its own empties the rings.
 */
bool perf_has_news(struct perf *perf);
/* Lets the rings overflow until the next perf_take, so that nothing wakes for them. */
void perf_neglect(struct perf *perf);

/* The snapshot borrows the batch's memory: do not free it. */
struct snapshot perf_snapshot(const struct perf_batch *batch, const struct perf_sample *sample,
                              const struct cpu *cpu);

/* Whether a library was mapped over `pc` after `time_ns`, as far as the last few seconds tell. */
bool perf_remapped_since(struct perf *perf, uint64_t pc, uint64_t time_ns);
/* Brings perf_remapped_since up to date. Gives the time of the newest mapping, or 0. */
uint64_t perf_catch_up(struct perf *perf);
