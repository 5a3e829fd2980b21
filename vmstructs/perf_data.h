/* The counters that jstat reads: a prologue, and then one entry for each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PERF_PROLOGUE_SIZE = 32,
    PERF_COLLECTORS = 3,
    PERF_FULL_COLLECTOR = 1, /* the one that collects the whole heap */
};

/* X(member, name). Times are in nanoseconds, and moments count from the JVM's start. */
#define PERF_NUMBERS(X)                                                                            \
    X(started_unix_ms, "sun.rt.createVmBeginTime")                                                 \
    X(last_tick, "sun.os.hrt.ticks")                                                               \
    X(safepoints, "sun.rt.safepoints")                                                             \
    X(safepoint_time, "sun.rt.safepointTime")                                                      \
    X(application_time, "sun.rt.applicationTime")                                                  \
    X(metaspace_used, "sun.gc.metaspace.used")                                                     \
    X(metaspace_committed, "sun.gc.metaspace.capacity")                                            \
    X(class_space_used, "sun.gc.compressedclassspace.used")                                        \
    X(class_space_committed, "sun.gc.compressedclassspace.capacity")                               \
    X(class_space_limit, "sun.gc.compressedclassspace.maxCapacity")                                \
    X(old_used, "sun.gc.generation.1.space.0.used")

/* Absent and negative ones are -1. */
struct perf_data {
#define DECLARE(member, name) int64_t member;
    PERF_NUMBERS(DECLARE)
#undef DECLARE
    struct perf_collector {
        int64_t count, time, last_entry, last_exit;
        char name[48];
    } collectors[PERF_COLLECTORS];
    size_t safepoint_time_at; /* its offset, for those who watch it; 0 if it is absent */
    char cause[64];           /* of the collection under way; "" if there is none */
    char last_cause[64];      /* of the one before */
};

/* The bytes in use, the prologue included; 0 if this is no prologue. */
size_t perf_data_size(const uint8_t prologue[PERF_PROLOGUE_SIZE]);
/* Takes what it can. With a size of 0, all is absent. */
void perf_data_parse(const uint8_t *bytes, size_t size, struct perf_data *data);

/* Whether System.gc() or a tool asked for the collection. */
bool gc_cause_is_request(const char *cause);

/* False for a collector whose time includes concurrent work. */
bool collector_counts_pauses(const struct perf_collector *collector);
