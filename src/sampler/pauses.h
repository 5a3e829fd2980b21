/* The JVM's collections and safepoints, from the counters that it keeps for jstat. */
#pragma once

#include "sampler/engine.h"
#include "vmstructs/perf_data.h"

struct pause_poller {
    uint64_t watched; /* the address of the time spent at safepoints; 0 if there is none */
    uint64_t polled_ns, busy_ns;
    struct perf_data last;
    /* Where the counters' two clocks began, on the monotonic one. 0 if that is unknown so far. */
    uint64_t collector_origin_ns, safepoint_origin_ns;
};

void pause_poller_start(struct pause_poller *poller, const struct sampled_jvm *jvm);
/* Turns out the pauses that have ended since the last call. It reads one word if there are none. */
void pause_poller_poll(struct pause_poller *poller, const struct sampled_jvm *jvm);
/* When the next poll is worth waking for, or UINT64_MAX. */
uint64_t pause_poller_due_ns(const struct pause_poller *poller);
