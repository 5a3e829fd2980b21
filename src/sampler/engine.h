/* The inside of a sampler, for its three engines. */
#pragma once

#include "sampler/recorder.h"
#include "sampler/sampler.h"
#include "target/live/poll.h"
#include "target/perf/perf.h"

enum {
    CAPTURES_AT_ONCE = 32
};

struct sampler {
    struct sampler_options options;
    uint64_t period_ns;
    struct roster roster;
    struct recorder recorder;
    bool may_stop;
    uint64_t random;
    struct error fallback;

    /* Polling: one tick falls at a random time in each period. */
    uint64_t slot_ns, tick_ns;
    uint64_t missed_ticks; /* since the last one that was served */
    uint64_t next_count_ns, next_sweep_ns;
    uint64_t polled_cpu_ns;      /* the sum of all threads' last polls */
    uint64_t unexplained_cpu_ns; /* what the process had used beyond that, after the last sweep */
    VEC(struct sampled_thread *) cold,
        wanted; /* in this tick: not yet polled, and to be captured */
    struct snapshot snapshots[CAPTURES_AT_ONCE];
    struct map resting_pcs;

    /* perf events, or NULL */
    struct perf *perf;
    struct perf_batch batch;
    uint64_t drain_ns, hurry_until_ns;
    uint64_t next_scan_ns, next_reap_ns;
    bool arms_lazily; /* only the threads that use CPU */
    uint64_t covered_listing_ns;
    uint64_t newest_mapping_ns, refreshes_seen;

    /* What the profile has been told so far. */
    uint64_t accounted_ns, accounted_cpu_ns;
    bool has_cpu_clock;
    clockid_t cpu_clock;
};

static inline struct target *sampler_target(const struct sampler *sampler)
{
    return sampler->recorder.inspection->target;
}

/* Lists the threads again, if that is due. */
void sampler_follow_threads(struct sampler *sampler);

bool sampler_process_cpu(const struct sampler *sampler, uint64_t *cpu_ns);

/* False if the thread has gone. */
bool sampler_poll(struct sampler *sampler, struct sampled_thread *thread,
                  struct thread_activity *activity);

typedef void poll_handler(struct sampler *sampler, struct sampled_thread *thread,
                          const struct thread_activity *activity);

/* Polls the threads that are new or have used CPU lately, and lists the others as `cold`. */
void sampler_poll_hot(struct sampler *sampler, poll_handler *handle);

/*
 * Then polls the cold ones, unless the hot ones explain all the CPU time that the process has used.
 * It then gives false: no cold thread has run, unless it woke since the scheduler's last tick.
 */
bool sampler_sweep(struct sampler *sampler, poll_handler *handle);

/* Adds the CPU time used since the thread's last reading to its `unspent_ns`. */
void sampler_note_cpu(struct sampler *sampler, struct sampled_thread *thread, uint64_t cpu_ns);
/* The whole samples that some of a thread's CPU time makes. The rest is kept for the next call. */
uint64_t sampler_weigh(const struct sampler *sampler, struct sampled_thread *thread,
                       uint64_t cpu_ns);

typedef void capture_handler(struct sampler *sampler, struct sampled_thread *thread,
                             const struct snapshot *snapshot);

/* Captures the `wanted` threads and empties that list. Those that have exited are passed over. */
void sampler_capture_wanted(struct sampler *sampler, capture_handler *handle);

/* Running threads, through perf events. In wall mode, only for the samples that they are owed. */
bool perf_engine_start(struct sampler *sampler, struct error *error);
void perf_engine_cover(struct sampler *sampler, struct sampled_thread *thread);
void perf_engine_drain(struct sampler *sampler);

/* CPU mode through ptrace stops. */
void stop_engine_tick(struct sampler *sampler);
void stop_engine_settle(struct sampler *sampler, struct sampled_thread *thread);

/* Wall mode. */
void wall_engine_tick(struct sampler *sampler);
void wall_engine_settle(struct sampler *sampler, struct sampled_thread *thread);
