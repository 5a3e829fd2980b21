/*
 * For engines that take samples from perf events. Threads that exist are armed one by one, and
 * those that they start may inherit their events. A thread can end up with both, so each accepts
 * one `source`.
 */
#pragma once

#include "sampler/engine.h"
#include "target/perf/perf.h"

struct perf_source {
    struct engine *engine;
    struct perf *perf; /* NULL while closed */
    struct perf_batch batch;
    bool inherits;
    bool has_probes;  /* and not the clock, so that no stop can stand in for a sample */
    bool arms_lazily; /* only the threads that the engine asks it to cover */
    uint64_t taken_ns, due_ns, next_reap_ns;
    uint64_t interval_ns; /* for which samples may wait, while nothing else comes */
    uint64_t code_known;  /* the vm's count of that name, at the last drain */
    bool unsettled;       /* a sample since then would not have stood a longer wait */
    uint64_t covered_listing_ns;
    uint64_t newest_mapping_ns, refreshes_seen;
    unsigned credit;       /* from samples of virtual threads that came in time */
    uint64_t overdrawn_ns; /* when one last came too late for that; 0 if none has */
};

/* A failure leaves its cause in the JVM's `fallback`. */
bool perf_source_open(struct perf_source *source, struct engine *engine,
                      const struct perf_options *options);
void perf_source_close(struct perf_source *source);

/* Arms a thread. If that fails, its `source` stays 0. */
void perf_source_cover(struct perf_source *source, struct sampled_thread *thread);

/*
 * For probes, in place of the next two. With more threads than descriptors, it also arms those that
 * use CPU. Their events until then are missed.
 */
void perf_source_take_probed(struct perf_source *source);

/* Fills `batch`, notes the threads that it tells of, and sets `due_ns`. */
void perf_source_take(struct perf_source *source);
/* Then lists threads and libraries as needed. Threads that it finds may yet inherit events. */
void perf_source_prepare(struct perf_source *source);
/* Optional, after the walks: lets later samples wait longer, if these would have stood that. */
void perf_source_pace(struct perf_source *source);
/* Whether they can wait for another turn. It then sets `due_ns`. */
bool perf_source_can_wait(struct perf_source *source);

/* The selected thread that one of the batch's samples counts for, or NULL. */
struct sampled_thread *perf_source_thread(struct perf_source *source,
                                          const struct perf_sample *sample);
/* False if the sample is lost. It may leave the thread to stops from now on. */
bool perf_source_walk(struct perf_source *source, struct sampled_thread *thread,
                      const struct perf_sample *sample, struct event *event);
