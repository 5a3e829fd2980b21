/* The user's limits on pauses, CPU use and the heap. What passes one becomes an episode. */
#pragma once

#include "hotspot/vm.h"
#include "watch/episodes.h"
#include "watch/options.h"

enum {
    WITNESS_COUNT = 3,
    SUSTAINED_READINGS = 5, /* CPU use and the heap must stay high for so many more */
};

/* Zero it, and set the first two. */
struct thresholds {
    const struct watch_options *options;
    struct episodes *episodes;

    /* Resting JavaThreads, which the VM counts in as soon as a safepoint begins. */
    uint64_t witnesses[WITNESS_COUNT];
    uint64_t pause_identity, pause_since_ns, looked_ns;

    struct cpu_reading {
        uint64_t taken_ns, cpu_ns;
    } cpu[SUSTAINED_READINGS]; /* the oldest first */
    unsigned heap_readings;    /* above the limit, in a row */
};

/* Takes the witnesses from a dump. */
void thresholds_learn(struct thresholds *thresholds, const struct dump *dump);

/* When thresholds_look should be called next, at the latest. */
uint64_t thresholds_deadline(const struct thresholds *thresholds);
/* For a pause that is under way, and may never end. `vm` may be NULL. */
void thresholds_look(struct thresholds *thresholds, struct vm *vm);
/* For pauses that are over. It takes any event. */
void thresholds_take_event(struct thresholds *thresholds, const struct event *event);
/* For CPU use and the heap, once a second. It also ends the episodes of all three. */
void thresholds_take_vitals(struct thresholds *thresholds, const struct vitals *vitals);
