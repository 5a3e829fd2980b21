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
    const char *incomplete_reason;
    struct stack completed;
    uint64_t batch;
    struct library_watch libraries;
    bool kernel_symbols_read;
    struct kernel_symbols kernel_symbols;
    uint32_t sites_made; /* by this inspection, as far as was seen */
    uint32_t sites_before_batch;
};

/* Call between capturing a batch and walking it. */
void recorder_advance(struct recorder *recorder);

/* False if the sample is lost, because the JVM has ended or a library was replaced. */
bool recorder_walk(struct recorder *recorder, struct sampled_thread *thread,
                   const struct snapshot *snapshot);

/*
 * For a stack that was walked after code may have been freed. If the walk broke, Java code that was
 * never seen before may be what took the place of the real one, so the stack is cut there.
 */
void recorder_doubt_new_code(struct recorder *recorder);

/* The profile's entry for the last stack walked, with any kernel frames, innermost first, on top.
 */
struct profile_stack *recorder_enter(struct recorder *recorder, struct sampled_thread *thread,
                                     const uint64_t *kernel_pcs, size_t kernel_count);

void recorder_use_inspection(struct recorder *recorder, struct inspection *inspection);
void recorder_free(struct recorder *recorder);
