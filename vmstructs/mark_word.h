/* The first word of each object. */
#pragma once

#include "vmstructs/layout.h"

/* Its lowest two bits. */
enum mark_state {
    MARK_FAST_LOCKED, /* the rest points into the owner's stack, unless there are lock stacks */
    MARK_UNLOCKED,    /* or biased */
    MARK_INFLATED,    /* the rest is the ObjectMonitor, unless there is a monitor table */
    MARK_FORWARDED,   /* the rest is where the object has moved to */
};

static inline enum mark_state mark_state(uint64_t mark)
{
    return (enum mark_state)(mark & 3);
}

static inline uint64_t mark_pointer(uint64_t mark)
{
    return mark & ~UINT64_C(3);
}

/* The JavaThread that the object is biased towards, or 0. */
static inline uint64_t mark_bias_owner(const struct vm_layout *layout, uint64_t mark)
{
    return (mark & 7) == 5 ? mark & -layout->mark_bias_alignment.at : 0;
}

/* With compact headers: the narrow class pointer. 0 if this VM has no such headers. */
static inline uint64_t mark_klass(const struct vm_layout *layout, uint64_t mark)
{
    return layout->mark_klass_shift.present ? mark >> layout->mark_klass_shift.at % 64 : 0;
}

/* 0 if the object has none yet, or a lock has displaced it. */
static inline uint32_t mark_hash(const struct vm_layout *layout, uint64_t mark)
{
    if (mark_state(mark) != MARK_UNLOCKED || mark_bias_owner(layout, mark))
        return 0;
    return mark >> layout->mark_hash_shift.at % 64 & INT32_MAX;
}
