/* The inside of a sampler, for its three engines. */
#pragma once

#include "analysis/recorder.h"
#include "analysis/sampler.h"
#include "target/live_watch.h"
#include "target/perf.h"

enum {
    CAPTURES_AT_ONCE = 32
};

/* Threads to be captured together, and then their snapshots. */
struct capture_queue {
    size_t count;
    struct sampled_thread *threads[CAPTURES_AT_ONCE];
    struct snapshot snapshots[CAPTURES_AT_ONCE];
};

struct sampler {
    struct sampler_options options;
    uint64_t period_ns;
    struct roster roster;
    struct recorder recorder;
    uint64_t random;
    struct error fallback;

    /* Polling: one tick falls at a random time in each period. */
    uint64_t slot_ns, tick_ns;
    uint64_t next_count_ns;
    struct capture_queue queue;
    struct map resting_pcs;

    /* perf events, or NULL */
    struct perf *perf;
    struct perf_batch batch;
    uint64_t drain_ns;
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

/* False if the thread has gone. */
bool sampler_poll(struct sampler *sampler, struct sampled_thread *thread,
                  struct thread_activity *activity);

/* Adds the CPU time used since the thread's last reading to its `unspent_ns`. */
void sampler_note_cpu(struct sampler *sampler, struct sampled_thread *thread, uint64_t cpu_ns);
/* The whole samples that some of a thread's CPU time makes. The rest is kept for the next call. */
uint64_t sampler_weigh(const struct sampler *sampler, struct sampled_thread *thread,
                       uint64_t cpu_ns);

/* Fills the queue's snapshots, ready to be walked. */
void sampler_capture_queue(struct sampler *sampler);

/* Running threads, through perf events. In wall mode, only for the samples that they are owed. */
bool perf_engine_start(struct sampler *sampler, struct error *error);
void perf_engine_cover(struct sampler *sampler, struct sampled_thread *thread);
void perf_engine_drain(struct sampler *sampler);

/* CPU mode through ptrace stops. */
void stop_engine_tick(struct sampler *sampler);
void stop_engine_settle(struct sampler *sampler, struct sampled_thread *thread);

/* Wall mode. `missed` ticks have passed unserved since the last one. */
void wall_engine_tick(struct sampler *sampler, uint64_t missed);
void wall_engine_settle(struct sampler *sampler, struct sampled_thread *thread);
