/* The JVM's count of its collections. Readers of the heap want guard.h, which knows more. */
#pragma once

#include "hotspot/vm.h"

struct gc_counts {
    uint32_t count;
    uint32_t full_count;
    bool in_pause;
    bool unreadable; /* which counts as a pause */
};

/* Asks the target, not the page cache. */
struct gc_counts gc_counts_now(struct vm *vm);

/* Why no object can be trusted at such a moment, or NULL. */
const char *gc_counts_obstacle(struct gc_counts counts);
