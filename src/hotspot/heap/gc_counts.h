/* Whether a collector may have moved objects since some earlier moment. */
#pragma once

#include "hotspot/vm.h"

struct gc_counts {
    uint32_t count;
    uint32_t full_count;
    bool in_pause;
};

/* Asks the target, not the page cache. */
struct gc_counts gc_counts_now(struct vm *vm);

/* A pause that was under way, or has begun since, may have left any reference stale. */
static inline bool collected_since(struct vm *vm, struct gc_counts before)
{
    struct gc_counts now = gc_counts_now(vm);
    return before.in_pause || now.in_pause || now.count != before.count;
}
