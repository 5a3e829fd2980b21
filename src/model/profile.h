/* Events summed up by stack. */
#pragma once

#include "model/event.h"

struct profile_detail {
    bool by_thread;
    bool by_line;
    bool by_offset;
    bool blames;      /* a wait for a lock goes to the holder's thread and stack */
    bool comparable;  /* with another run, in which pids and tids differ */
    bool keeps_times; /* fills `timeline` and `pauses`, which grow with the events */
};

enum {
    NO_TID = -1
};

struct profile_stack {
    const struct call *top;        /* NULL if there is no frame at all */
    const char *incomplete_reason; /* NULL if the stack is complete */
    const struct jvm_info *jvm;
    const char *thread;
    const char *class_name; /* as in an event */
    pid_t tid;              /* 0 unless by_thread; then NO_TID if it is unknown or left out */
    bool is_virtual;
    uint64_t count, weight;
    uint64_t released; /* of that weight, in rss mode */
};

static inline uint64_t resident_bytes(const struct profile_stack *stack)
{
    return stack->weight > stack->released ? stack->weight - stack->released : 0;
}

/* One sample event. */
struct timed_sample {
    uint64_t time_ns, duration_ns;
    uint64_t weight;
    const struct event_thread *thread;
    uint32_t stack; /* an index into profile.stacks */
    uint8_t state;  /* an enum java_state */
    bool resting;
};

struct pause_total {
    uint64_t count, total_ns;
    uint64_t longest_ns; /* of those that had an event to themselves */
};

/* Zero it, then set the first two. */
struct profile {
    const struct stack_table *table; /* the one that its events point into */
    struct profile_detail detail;

    struct jvm_info jvm; /* the last to be sampled */
    uint64_t started_unix_ns, ended_unix_ns;
    uint64_t duration_ns; /* for which any JVM was sampled */
    uint64_t samples, lost;
    uint64_t weight; /* of all its stacks */
    uint64_t longest_pause_ns;
    uint64_t target_cpu_ns; /* what the JVMs used meanwhile */
    uint64_t virtual_passes;
    uint64_t cost_ns, paused_ns; /* as in an event */
    VEC(struct profile_stack) stacks;
    struct pause_total collections, safepoints;
    VEC(const struct jvm_info *) jvms; /* in order of their first interval */

    /* In the order that they came, which is only roughly that of time. */
    VEC(struct timed_sample) timeline;
    VEC(struct event) pauses;

    struct map last_spans; /* places in the timeline, from 1, by thread, stack and state */
    struct intern_pool stack_keys;
};

void profile_add(struct profile *profile, const struct event *event);
/* Adds the sums to those of the stack that is equal but for them. Gives that one's index. */
uint32_t profile_add_stack(struct profile *profile, const struct profile_stack *stack);

/* The time that one sample stands for, or 0 if that is unknown. */
uint64_t profile_period_ns(const struct profile *profile);

/* How often a second the unmounted virtual threads were read. */
double profile_virtual_rate(const struct profile *profile);

/* Leaves an empty profile with the same table and detail. */
void profile_clear(struct profile *profile);
