/* Walks snapshots and enters their stacks in a profile. Every engine ends here. */
#pragma once

#include "analysis/library_watch.h"
#include "analysis/roster.h"
#include "target/kernel_symbols.h"

/* Zero it, then set the first two. */
struct recorder {
    struct inspection *inspection;
    struct profile *profile;

    struct stack stack; /* the last one walked */
    struct stack completed;
    uint64_t batch;
    struct library_watch libraries;
    bool kernel_symbols_read;
    struct kernel_symbols kernel_symbols;
    uint32_t sites_made; /* by this inspection, as far as was seen */
};

/* Call between capturing a batch and walking it. */
void recorder_advance(struct recorder *recorder);

/*
 * `cut` says that the stack may go on beyond the copy. False if the sample is lost, because the
 * JVM has ended or its libraries keep changing.
 */
bool recorder_walk(struct recorder *recorder, struct sampled_thread *thread,
                   const struct snapshot *snapshot, bool cut);

/* The profile's entry for the last stack walked, with any kernel frames, innermost first, on top.
 */
struct profile_stack *recorder_enter(struct recorder *recorder, struct sampled_thread *thread,
                                     const uint64_t *kernel_pcs, size_t kernel_count);

void recorder_use_inspection(struct recorder *recorder, struct inspection *inspection);
void recorder_free(struct recorder *recorder);
