/* Sampled stacks and their counts. A profile copies what it needs, so it outlives inspections. */
#pragma once

#include <sys/types.h>

#include "base/intern.h"
#include "base/vec.h"
#include "model/location.h"

struct profile_detail {
    bool by_thread;
    bool by_line;
    bool by_offset;
};

/* A frame under one chain of callers. Stacks share the calls that they have in common. */
struct profile_call {
    const struct profile_call *caller; /* NULL for a thread's first frame */
    uint32_t frame;                    /* an index into profile.frames */
    uint32_t number;
};

struct profile_stack {
    const struct profile_call *top; /* NULL if there is no frame at all */
    const char *thread;
    const char *incomplete_reason; /* NULL if the stack is complete */
    pid_t tid;                     /* 0 unless by_thread */
    uint64_t count;                /* may be 0 */
};

/* Zero it, then set `detail`. */
struct profile {
    struct profile_detail detail;

    /* Filled in by the sampler. */
    bool wall;
    const char *engine;
    double rate;
    uint64_t started_unix_ns;
    uint64_t duration_ns;
    uint64_t samples;
    uint64_t lost;
    uint64_t longest_pause_ns;
    uint64_t target_cpu_ns; /* what the whole JVM used meanwhile */
    bool blind_to_kernel;   /* time in the kernel gave no samples */

    VEC(const struct location *) frames;
    VEC(struct profile_stack *) stacks;
    struct profile_stack unwanted; /* what is counted here is no part of the profile */

    struct intern_pool strings, locations, stack_keys;
    struct map calls;
    VEC(const uint32_t *) frames_of_site;
    size_t sites_used;
    struct arena arena;
};

/* Stacks are built from the root up: each gives the call that stands on `caller`. */
const struct profile_call *profile_call(struct profile *profile, const struct profile_call *caller,
                                        const struct location *location);
const struct profile_call *profile_call_site(struct profile *profile,
                                             const struct profile_call *caller,
                                             const struct site *site);

/* Finds or adds a stack, without counting it. */
struct profile_stack *profile_stack(struct profile *profile, const struct profile_call *top,
                                    const char *thread, pid_t tid, const char *incomplete_reason);

static inline void profile_count(struct profile *profile, struct profile_stack *stack,
                                 uint64_t samples)
{
    stack->count += samples;
    if (stack != &profile->unwanted)
        profile->samples += samples;
}

/* Call before sites come from another inspection, which numbers its own from 0. */
void profile_forget_sites(struct profile *profile);

typedef VEC(uint32_t) frame_indexes;

/* Replaces the list's contents with a stack's frames, innermost first. */
void profile_stack_frames(const struct profile_stack *stack, frame_indexes *frames);

/* The time that one sample stands for. */
uint64_t profile_period_ns(const struct profile *profile);

/* Leaves an empty profile with the same `detail`. */
void profile_clear(struct profile *profile);
