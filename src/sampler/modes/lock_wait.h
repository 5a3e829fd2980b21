/* What lock mode asks of the dump's code for waits and owners. Call both inside the heap's guard.
 */
#pragma once

#include "hotspot/threads/monitor.h"
#include "sampler/sample_walker.h"

struct awaited_lock {
    const char *class_name; /* in the stack table; NULL if the thread waits for no lock */
    uint64_t monitor;       /* the ObjectMonitor, or 0 */
    uint64_t object;        /* its address, which holds in `epoch` */
    uint64_t epoch;
};

/* For the last stack walked. A wait for work, for a signal or for another thread's end is none. */
struct awaited_lock lock_awaited_by(struct sample_walker *walker,
                                    const struct sampled_thread *thread,
                                    const struct snapshot *snapshot);

/* The platform thread that holds it now. If there is none, `why_not` says so. */
struct sampled_thread *lock_holder(struct sample_walker *walker, const struct awaited_lock *lock,
                                   const char **why_not);
