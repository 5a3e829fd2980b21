/* What a sampler or a recording turns out. Profiles, `top` and recordings are folds over events. */
#pragma once

#include "model/stack_table.h"
#include "model/thread.h"

enum event_kind {
    EVENT_SAMPLE,   /* `count` samples with one stack, spread evenly over the duration */
    EVENT_LOST,     /* `count` samples were due and not taken */
    EVENT_INTERVAL, /* a JVM was sampled for so long. One comes before its first sample. */
    /* The JVM itself paused: for `count` collections, or at `count` safepoints. */
    EVENT_COLLECTION,
    EVENT_SAFEPOINT,
};

/* What rss mode has in place of a class. */
#define REGION_HEAP "Java heap"
#define REGION_NATIVE "native memory"

/* Its pointers lead into a stack table, and last until that is cleared. */
struct event {
    enum event_kind kind;
    uint64_t time_ns; /* since 1970 */
    uint64_t duration_ns;
    const struct jvm_info *jvm;
    uint64_t count;

    /* Samples */
    uint64_t weight; /* in the mode's unit */
    const struct event_thread *thread;
    const struct stack_trace *stack;
    const char *class_name; /* of what was allocated or waited for, or NULL */
    enum java_state state;
    bool resting;   /* blocked in the kernel, whatever Java calls that */
    bool may_go_on; /* a later event may start where this one ends, and be the same */
    /* In lock mode: who held the lock meanwhile, and where. NULL where that was not looked for. */
    const struct event_thread *holder; /* and NULL if the stack only says why it is unknown */
    const struct stack_trace *holder_stack;
    /* In rss mode: so much of an earlier sample is resident no more. It repeats that one's time. */
    uint64_t released;

    /* Intervals */
    uint64_t cpu_ns;           /* what the whole JVM used */
    uint64_t longest_pause_ns; /* for which jpns held a thread */
    uint64_t virtual_passes;   /* how often the unmounted virtual threads were read */
    uint64_t cost_ns;          /* what breakpoints took from the JVM's threads, as an estimate */
    uint64_t paused_ns;        /* for which they were switched off, to bound that */

    /* Collections and safepoints. Several may share an event, whose duration is then their sum. A
     * safepoint is counted as it begins, so an earlier event may have its count. */
    const char *collector, *cause; /* NULL if unknown */
};

/* Cuts it down to its part from `from_ns` to just before `to_ns`. False if it has none. */
bool event_clip(struct event *event, uint64_t from_ns, uint64_t to_ns);

struct event_sink {
    void (*add)(void *context, const struct event *event);
    void *context;
};
