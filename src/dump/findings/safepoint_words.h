#pragma once

#include "dump/dump.h"
#include "hotspot/threads/safepoint.h"

enum {
    STALL_MS = 500
};

enum stall_kind {
    STALL_GATHERING,
    STALL_INSIDE,
    STALL_HANDSHAKE, /* threads were asked to stop, but not for a safepoint */
};

struct stall {
    enum stall_kind kind;
    bool watched; /* it lasted STALL_MS; otherwise the JVM could not move */
    struct safepoint_details details;
    uint32_t first_counter;
    VEC(size_t) late; /* the threads that are waited for */
};

void add_safepoint_finding(struct dump *dump, struct stall *stall);
