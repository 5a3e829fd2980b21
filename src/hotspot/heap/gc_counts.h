/* Whether a collector may have moved objects since some earlier moment. */
#pragma once

#include "hotspot/vm.h"

struct collections {
    uint32_t count;
    uint32_t full_count;
    bool in_pause;
};

/* Asks the target, not the page cache. */
struct collections collections_now(struct vm *vm);

/* A pause that was under way, or has begun since, may have left any reference stale. */
static inline bool collected_since(struct vm *vm, struct collections before)
{
    struct collections now = collections_now(vm);
    return before.in_pause || now.in_pause || now.count != before.count;
}
