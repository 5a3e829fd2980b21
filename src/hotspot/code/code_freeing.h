/* Signs that the JVM has freed compiled code or methods, and may have put others in their place. */
#pragma once

#include "hotspot/heap/gc_counts.h"

struct code_moment {
    uint64_t code_known; /* the vm's count of that name */
    uint64_t metadata_epoch;
    uint64_t safepoint_changes;
    struct gc_counts collections;
    bool has_counters; /* false if libjvm has been stripped of the symbols that lead to them */
    uint64_t counters;
};

/* Asks the target, not the page cache. */
struct code_moment code_moment_now(struct vm *vm);

/* It misses what a stripped libjvm hides, and classes that old VMs unload concurrently. */
static inline bool code_was_freed(const struct code_moment *then, const struct code_moment *now)
{
    return then->counters != now->counters ||
           then->collections.full_count != now->collections.full_count;
}

/* A class that was in use can be unloaded only by a collection that starts later. */
static inline bool code_may_be_freed(const struct code_moment *then, const struct code_moment *now)
{
    return code_was_freed(then, now) || then->collections.count != now->collections.count;
}
