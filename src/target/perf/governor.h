/*
 * Bounds what breakpoints cost. Every hit traps, whatever the sample period, so the only way to pay
 * less is to switch them off for a while.
 */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

/* What a trap and the copy of a stack take in a virtual machine. Bare metal is faster. */
#define BREAKPOINT_HIT_NS (10 * NS_PER_US)

/* A zeroed one has all its credit. */
struct governor {
    uint64_t debt_ns;
    uint64_t checked_ns, slot_end_ns;
    uint64_t random;
    bool paused;
};

/* Takes the cost since the last call, and sets `paused`. */
void governor_update(struct governor *governor, uint64_t now_ns, uint64_t cost_ns);
