/* Walks snapshots and interns their stacks. Every engine ends here. */
#pragma once

#include "model/event.h"
#include "sampler/library_reuse.h"
#include "sampler/thread_table.h"
#include "stack/code_reuse.h"
#include "target/proc/kernel_symbols.h"

enum {
    RECENT_STACKS = 8
};

/* A stack that was interned, root first. Most of a thread's next one will be the same. */
typedef VEC(struct interned_frame {
    struct frame frame;
    const struct call *call;
}) interned_stack;

/* Zero it, set the first three, and call sample_walker_use_inspection. */
struct sample_walker {
    struct stack_table *table;
    struct thread_table *threads;
    const struct jvm_info *jvm;

    struct inspection *inspection;
    struct stack stack; /* the last one walked */
    bool needed_more;   /* than its snapshot had */
    struct stack completed;
    uint64_t batch;
    uint64_t longest_pause_ns;
    uint64_t cut_debt;       /* from stacks that were cut, as their code may have been replaced */
    uint64_t hurry_until_ns; /* until then, stacks should be walked as soon as they can be */
    struct library_reuse libraries;
    struct code_moment before_batch, last_drain;
    VEC(const uint32_t *) frames_of_site;
    interned_stack recent[RECENT_STACKS]; /* by tid */
    size_t sites_used;
    struct arena site_arena;
    bool kernel_symbols_read;
    struct kernel_symbols kernel_symbols;
};

/* Loads the unwind tables and symbols that a snapshot needs. */
void sample_walker_rehearse(struct sample_walker *walker, struct sampled_thread *thread,
                            const struct snapshot *snapshot);

/* Call before the first capture of a batch, and sample_walker_advance after the last. */
void sample_walker_expect(struct sample_walker *walker);
/* Starts a batch: memory is read afresh. */
void sample_walker_advance(struct sample_walker *walker);

/* False if the sample is lost, because the JVM has ended or a library was replaced. */
bool sample_walker_walk(struct sample_walker *walker, struct sampled_thread *thread,
                        const struct snapshot *snapshot);

/*
 * The sample of the last stack walked, with any kernel frames, innermost first, on top. It has no
 * time or weight yet, and no thread if the selectors rule it out. A virtual thread comes under its
 * own name, without its carrier's frames.
 */
struct event sample_walker_event(struct sample_walker *walker, struct sampled_thread *thread,
                                 const struct snapshot *snapshot, const uint64_t *kernel_pcs,
                                 size_t kernel_count);

/* The same for a stack that was read from the heap, since `before_batch`. */
struct event sample_walker_intern(struct sample_walker *walker, const struct thread *thread,
                                  struct stack stack);

/* Call when the stack table has been cleared. */
void sample_walker_forget_sites(struct sample_walker *walker);
void sample_walker_use_inspection(struct sample_walker *walker, struct inspection *inspection);
void sample_walker_free(struct sample_walker *walker);
