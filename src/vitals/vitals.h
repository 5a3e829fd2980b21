/* Reads a JVM's vitals. It stops no thread. */
#pragma once

#include "hotspot/vm.h"
#include "model/vitals.h"

/*
 * `vm` is NULL where its layout is unknown. A `thorough` reading also has what only libjvm's
 * symbols give, whose first look-up takes some milliseconds. Forgets the target's cached pages.
 */
void vitals_read(struct target *target, struct vm *vm, bool thorough, struct vitals *vitals);

/* Two thorough readings of a live JVM, and what was glimpsed between them. */
struct vitals_watch {
    struct vitals start;
    unsigned glances, glances_in_pause;
    struct figure least_used_after;
};

void vitals_watch_begin(struct vitals_watch *watch, struct target *target, struct vm *vm);
/* Sleeps until the monotonic clock shows the deadline, but glances at the heap. It is optional. */
void vitals_watch_sleep(struct vitals_watch *watch, struct vm *vm, uint64_t deadline_ns);
/* Gives a reading with its `recent` changes, and begins the next watch. */
void vitals_watch_end(struct vitals_watch *watch, struct target *target, struct vm *vm,
                      struct vitals *vitals);
