/* How a JVM stands at one moment: its memory, collections, CPU and limits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `value` is 0 unless it is known. */
struct figure {
    bool known;
    uint64_t value;
};

static inline struct figure figure_if(bool known, uint64_t value)
{
    return (struct figure){known, known ? value : 0};
}

/* In bytes, or a count. What has no limit has none that is known. */
struct usage {
    struct figure used, committed, limit;
};

/* Whether both are known, and the part is at least so many per cent of the whole. */
static inline bool reaches(struct figure part, unsigned percent, struct figure whole)
{
    return part.known && whole.value && 100.0 * (double)part.value >= percent * (double)whole.value;
}

static inline bool usage_reaches(const struct usage *usage, unsigned percent)
{
    return reaches(usage->used, percent, usage->limit) ||
           reaches(usage->committed, percent, usage->limit);
}

struct gc_vitals {
    const char *collector;     /* a literal, such as "G1"; NULL if unknown */
    bool is_concurrent;        /* it makes threads wait outside its pauses too */
    bool marks_only_when_full; /* it marks the whole heap in full collections alone */
    struct figure count, full_count;
    struct figure pause_ns; /* of all pauses, with one that is under way */
    bool in_pause;
    bool last_was_full;       /* the latest one that has ended was full */
    struct figure gap_ns;     /* how long after the one before a full one that is under way began */
    struct figure used_after; /* the heap, after it was last marked as a whole */
    char last_cause[64];      /* "" if unknown */
    bool was_requested;       /* by System.gc() or a tool */
};

enum compiler_activity {
    COMPILING_UNKNOWN,
    COMPILING_ON,
    COMPILING_PAUSED,
    COMPILING_OFF, /* for good */
};

/* What keeps the whole process from running. */
enum stop_cause {
    NOT_STOPPED,
    STOPPED_BY_SIGNAL,
    STOPPED_BY_DEBUGGER,
    STOPPED_BY_FREEZER,
};

struct cgroup_vitals {
    bool is_frozen;
    struct usage memory; /* `used` leaves out the file cache that the kernel can drop */
    struct figure quota_millicpus;
    struct figure periods, throttled_periods, throttled_ns;
};

/* What happened between two readings. */
struct vitals_change {
    uint64_t span_ns; /* 0 if there was only one */
    struct figure cpu_ns, gc_pause_ns, safepoint_ns;
    bool gc_pause_is_sampled;   /* and not from the JVM's own clock */
    enum stop_cause stopped_by; /* for all of that time */
    struct figure collections, full_collections;
    struct figure least_used_after; /* the lowest gc.used_after that was seen meanwhile */
    struct figure periods, throttled_periods, throttled_ns;
};

struct vitals {
    char program[256]; /* the main class, module or jar; "" if unknown */
    uint64_t taken_ns; /* on the monotonic clock */
    struct figure uptime_ns;
    struct figure threads;

    struct usage heap;
    struct usage old_generation; /* where it has a limit of its own */
    struct usage metaspace, class_space;
    bool metaspace_is_stale;  /* it is as of the last collection */
    bool threw_out_of_memory; /* at some time; false if unknown */
    struct usage code_cache;
    enum compiler_activity compiling;
    struct gc_vitals gc;
    struct figure safepoints, safepoint_ns;

    struct figure cpu_ns;
    struct figure millicpus; /* what it may use: its processors, or its cgroup's quota */
    enum stop_cause stopped_by;
    struct figure resident;
    struct usage descriptors;
    struct cgroup_vitals cgroup;

    struct vitals_change recent;
};

/* Fills now->recent. */
void vitals_compare(struct vitals *now, const struct vitals *before);

/* The room for objects that last: the old generation's limit, or else the heap's. */
static inline struct figure lasting_room(const struct vitals *vitals)
{
    return vitals->old_generation.limit.known ? vitals->old_generation.limit : vitals->heap.limit;
}
