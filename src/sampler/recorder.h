/* Walks snapshots and enters their stacks in a profile. Every engine ends here. */
#pragma once

#include "sampler/library_reuse.h"
#include "sampler/thread_table.h"
#include "stack/code_reuse.h"
#include "target/proc/kernel_symbols.h"

/* Zero it, then set the first three. */
struct recorder {
    struct inspection *inspection;
    struct profile *profile;
    struct roster *roster;

    struct stack stack; /* the last one walked */
    struct stack completed;
    uint64_t batch;
    struct library_watch libraries;
    struct code_moment last_drain, sampled_code, captured_code; /* by perf events, and otherwise */
    bool kernel_symbols_read;
    struct kernel_symbols kernel_symbols;
};

void recorder_load_kernel_symbols(struct recorder *recorder);
/* Loads the unwind tables and symbols that a snapshot needs, and records nothing. */
void recorder_rehearse(struct recorder *recorder, struct sampled_thread *thread,
                       const struct snapshot *snapshot);

/* Call between capturing a batch and walking it. */
void recorder_advance(struct recorder *recorder);

/* False if the sample is lost, because the JVM has ended or a library was replaced. */
bool recorder_walk(struct recorder *recorder, struct sampled_thread *thread,
                   const struct snapshot *snapshot);

/*
 * The profile's entry for the last stack walked, with any kernel frames, innermost first, on top.
 * A virtual thread is entered under its own name, without its carrier's frames.
 */
struct profile_stack *recorder_enter(struct recorder *recorder, struct sampled_thread *thread,
                                     const struct snapshot *snapshot, const uint64_t *kernel_pcs,
                                     size_t kernel_count);

void recorder_use_inspection(struct recorder *recorder, struct inspection *inspection);
void recorder_free(struct recorder *recorder);
