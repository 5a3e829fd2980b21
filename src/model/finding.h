/* What is wrong with a JVM, as facts. The words are in report/findings/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/vitals.h"

/*
 * In order of importance, with causes before their effects. A kind NAME has find_NAME in
 * dump/findings/NAME.c and describe_NAME in report/findings/NAME.c.
 */
/* clang-format off */
#define FINDING_KINDS(X) \
    X(CRASH, crash) \
    X(DEADLOCK, deadlock) \
    X(STARVATION, starvation) \
    X(PROCESS, process) \
    X(EXIT, exit) \
    X(STOPPED, stopped) \
    X(GC_BLOCKED, gc_blocked) \
    X(MEMORY, memory) \
    X(SAFEPOINT, safepoint) \
    X(BOTTLENECK, bottleneck) \
    X(RUNAWAY, runaway) \
    X(THROTTLED, throttled)
/* clang-format on */

enum finding_kind {
#define DECLARE(KIND, name) FINDING_##KIND,
    FINDING_KINDS(DECLARE)
#undef DECLARE
};

enum {
    CRASH_CALLER_LIMIT = 5
};

enum bottleneck_root {
    ROOT_OWNER,
    ROOT_ENDED,    /* the lock's owner is gone */
    ROOT_INFERRED, /* nothing records an owner, so these are the likely holders, if any */
};

enum process_cause {
    PROCESS_STOPPED,
    PROCESS_UNREAD_OUTPUT,
    PROCESS_AWAITS_INPUT,
    PROCESS_HOLDS_LOCK,
    PROCESS_UNREAD_STDOUT, /* the JVM's own */
};

enum shortage {
    SHORT_OF_HEAP,
    SHORT_OF_TIME, /* collections take most of it, though the heap is not known to be full */
    SHORT_OF_METASPACE,
    SHORT_OF_CLASS_SPACE,
    SHORT_OF_CODE_CACHE,
    SHORT_OF_CGROUP_MEMORY,
};

struct finding {
    enum finding_kind kind;
    const size_t *threads; /* indexes into dump.threads */
    size_t thread_count;
    bool is_problem;  /* it is certainly a fault, and will not pass by itself; otherwise a note */
    bool unconfirmed; /* it was seen, but could not be shown to last */
    union {
        /* The frames worth naming: the culprit, and then callers. None if they are unknown. */
        struct {
            size_t frames[1 + CRASH_CALLER_LIMIT + 2]; /* the last two are for Java frames */
            size_t frame_count;
            size_t left_out; /* callers that would follow the first CRASH_CALLER_LIMIT */
        } crash;
        struct {
            size_t followers; /* threads outside the cycle that are stuck behind it */
        } deadlock;
        struct {
            const size_t *cycle; /* each waits for the next, or for the pool that has it */
            size_t cycle_length;
            const struct pool *pool;
            size_t followers;
            bool inferred;
        } starvation;
        struct {
            enum bottleneck_root root;
            size_t root_count; /* the first threads; the rest wait behind them */
        } bottleneck;
        struct {
            size_t exiting; /* the thread that began the exit; NO_THREAD if main merely returned */
        } exit;
        struct {
            enum process_cause cause;
            const struct outside_wait *wait; /* of the first thread */
            uint64_t lasted_ms;              /* at least */
        } process;
        struct {
            enum shortage shortage;
        } memory;
        struct {
            enum stop_cause cause;
        } stopped;
    };
};
