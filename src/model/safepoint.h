/* A safepoint or a handshake that the JVM was found in. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

enum {
    STALL_MS = 500 /* one that lasts so long is a stall */
};

enum safepoint_phase {
    SAFEPOINT_NONE,
    SAFEPOINT_GATHERING,
    SAFEPOINT_INSIDE,
    SAFEPOINT_HANDSHAKE, /* threads were asked to stop, but not for a safepoint */
};

struct safepoint {
    enum safepoint_phase phase;
    bool may_pass;    /* the JVM can move, and STALL_MS is not over; the rest is then incomplete */
    bool lasted;      /* for STALL_MS; otherwise the JVM could not move */
    VEC(size_t) late; /* the threads that are waited for */
    const char *operation;       /* NULL if unknown */
    bool is_cleanup;             /* it has no operation */
    size_t vm_thread, requester; /* NO_THREAD if unknown */
};

/* A collection that waits for threads to leave their JNI critical regions. */
struct gc_lockout {
    VEC(size_t) holders;   /* none if no collection waits */
    bool may_pass, lasted; /* as for a safepoint */
    bool holder_sleeps;    /* one of them has not run for as long as it lasted */
};
