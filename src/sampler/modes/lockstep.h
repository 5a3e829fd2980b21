/*
 * A loop that repeats the same allocations can keep step with the size of a TLAB, so that the same
 * one always takes the next TLAB. This compares the samples' classes with what their TLABs hold.
 */
#pragma once

#include "hotspot/vm.h"

struct tlab {
    pid_t tid;
    uint64_t time_ns;
    uint64_t start, bytes;
};

/* Zero it. */
struct lockstep {
    struct tlab filling;
    struct map classes; /* by the address of the Klass */
    unsigned compared;  /* how many TLABs */
};

void lockstep_add(struct lockstep *lockstep, struct vm *vm, struct tlab tlab);

/* Tells the user if the two differ by more than chance allows, and frees all. */
void lockstep_finish(struct lockstep *lockstep);
