/* For engines that ask /proc which threads have run, and capture those. */
#pragma once

#include "sampler/engine.h"
#include "target/live/poll.h"

enum {
    CAPTURES_AT_ONCE = 32
};

struct poller {
    struct engine *engine;
    bool may_stop, reads_states;
    bool weighs_cpu;  /* so a thread that hardly uses any may be noticed a little late */
    bool serves_perf; /* and so polls only the threads that are left to stops */
    uint64_t random;

    /* One tick falls at a random time in each period. */
    uint64_t slot_ns, tick_ns;   /* of the next one */
    uint64_t missed_ticks;       /* before the one being served */
    uint64_t polled_cpu_ns;      /* the sum of all threads' last polls */
    uint64_t unexplained_cpu_ns; /* what the process had used beyond that, after the last sweep */
    /* In this tick: polled first, not polled so far, and to be captured. */
    VEC(struct sampled_thread *) hot, cold, wanted;
    struct snapshot snapshots[CAPTURES_AT_ONCE];
};

void poller_start(struct poller *poller, struct engine *engine);
void poller_free(struct poller *poller);

/* False unless a tick is due. Otherwise it schedules the next. */
bool poller_take_tick(struct poller *poller);
/* The same, and then it follows the threads. */
bool poller_begin_tick(struct poller *poller);

/* False if the thread has gone. */
bool poller_poll(struct poller *poller, struct sampled_thread *thread,
                 struct thread_activity *activity);

typedef void poll_handler(struct engine *engine, struct sampled_thread *thread,
                          const struct thread_activity *activity);

/* Polls the threads that are new or have used CPU lately, and lists the others as `cold`. */
void poller_poll_hot(struct poller *poller, poll_handler *handle);

/*
 * Then polls cold ones, until all the CPU time that the process has used is explained, and gives
 * how many. Those that it leaves in `cold` have not run, unless they woke since the scheduler's
 * last tick.
 */
size_t poller_sweep(struct poller *poller, poll_handler *handle);

/* Adds the CPU time used since the thread's last reading to its `unspent_ns`. */
void poller_note_cpu(struct poller *poller, struct sampled_thread *thread, uint64_t cpu_ns);
/* Takes that much from `unspent_ns`, and gives the whole samples that it makes. */
uint64_t poller_spend_cpu(const struct poller *poller, struct sampled_thread *thread,
                          uint64_t cpu_ns);

/* Adds at most CAPTURES_AT_ONCE threads to the batch that the walker expects. */
void poller_capture(struct poller *poller, struct sampled_thread *const *threads,
                    struct snapshot *snapshots, size_t count);
/* Whether the capture failed only because the sampler's end came first. */
bool poller_came_too_late(const struct poller *poller, const struct snapshot *snapshot);

typedef void capture_handler(struct engine *engine, struct sampled_thread *thread,
                             const struct snapshot *snapshot);

/*
 * Captures the `wanted` threads and empties that list. Those that have exited are passed over.
 * Gives the number for which the sampler's end came first.
 */
size_t poller_capture_wanted(struct poller *poller, capture_handler *handle);
