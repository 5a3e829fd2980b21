/* An engine decides when to take samples, and what each weighs. */
#pragma once

#include "sampler/options.h"
#include "sampler/sample_walker.h"

/* What a sampler lends to its engine. */
struct sampled_jvm {
    struct sampler_options options;
    uint64_t period_ns;
    uint64_t end_ns;               /* see sampler_end_at */
    uint64_t unix_offset_ns;       /* from the monotonic clock */
    uint64_t lost, virtual_passes; /* in the interval under way; the engine adds to them */
    uint64_t cost_ns, paused_ns;   /* the same */
    uint64_t next_count_ns;
    struct thread_table threads;
    struct sample_walker walker;
    struct error fallback; /* why perf events were not to be had */
};

enum settling {
    SETTLE_RESTS,  /* turn out the rest so far */
    SETTLE_ALL,    /* and whatever else is held back */
    SETTLE_FORGET, /* drop all pointers into the stack table */
};

/* An engine's private state begins with this. */
struct engine {
    struct sampled_jvm *jvm;
    const char *name;
    bool blind_to_kernel, approximate;
    uint64_t due_ns;

    /* Takes the samples that are ready, and sets `due_ns`. With `all`, it accounts for all until
     * now. */
    void (*drain)(struct engine *engine, bool all);
    /* Optional: for an engine that holds samples back. */
    void (*settle)(struct engine *engine, struct sampled_thread *thread, enum settling settling);
    /* Optional: the same for samples of no kernel thread. */
    void (*settle_others)(struct engine *engine, enum settling settling);
    void (*stop)(struct engine *engine);
};

/* Each gives NULL if it cannot serve, with the cause in `fallback`. */
struct engine *perf_engine_start(struct sampled_jvm *jvm);
struct engine *ptrace_engine_start(struct sampled_jvm *jvm);
struct engine *wall_engine_start(struct sampled_jvm *jvm);
struct engine *alloc_engine_start(struct sampled_jvm *jvm);
struct engine *lock_engine_start(struct sampled_jvm *jvm);
struct engine *rss_engine_start(struct sampled_jvm *jvm);
/* The first two in turn, as far as the options allow. */
struct engine *cpu_engine_start(struct sampled_jvm *jvm);

/* A ptrace engine for only those threads that perf events leave to stops, each from its adoption.
 */
struct engine *ptrace_helper_start(struct sampled_jvm *jvm);
void ptrace_helper_adopt(struct engine *helper, struct sampled_thread *thread);

static inline struct target *sampled_target(const struct sampled_jvm *jvm)
{
    return jvm->walker.inspection->target;
}

/* Takes a time on the monotonic clock. */
void emit_event(const struct sampled_jvm *jvm, struct event event);
/* Does nothing for a count of 0, or for a sample that has no thread. */
void emit_samples(const struct sampled_jvm *jvm, struct event sample, uint64_t time_ns,
                  uint64_t count);

/* Without the native frames above its innermost Java frame, if it has one. */
const struct stack_trace *stack_from_java(struct stack_table *table,
                                          const struct stack_trace *stack);

/* Marks the threads as outdated if their number has changed. */
void engine_count_threads(struct engine *engine);
/* Lists the threads again, if that is due, and settles those that have gone. */
void engine_follow_threads(struct engine *engine);
