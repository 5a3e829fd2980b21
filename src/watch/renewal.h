/*
 * Tables and caches remember every thread, class and library that they ever met. A watcher bounds
 * them all at once, by starting afresh when its memory has grown. This says when.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct renewal {
    uint64_t settled_ns, earliest_ns; /* on the monotonic clock */
    uint64_t settled_bytes;           /* 0 until then */
    uint64_t clock_offset_ns;         /* of the time of day */
};

/* Call it after each start, with the CPU time that this took. */
void renewal_begin(struct renewal *renewal, uint64_t cost_ns);
/* Also after the clock was set, which the times of samples would not follow. */
bool renewal_is_due(struct renewal *renewal, bool is_broken);

void give_memory_back(void);
