/*
 * Follows machine code from a function's entry, through branches and tail calls but over other
 * calls. That tells whether the function can get to a pc, and what its frame looks like there.
 */
#pragma once

#include "native/modules.h"

enum {
    NOT_SET = INT32_MIN
};

/* Distances below the value that sp had at the entry. */
struct frame_shape {
    int32_t sp;
    int32_t fp;                    /* or NOT_SET */
    int32_t saved[REGISTER_LIMIT]; /* of callee-saved registers and the link; or NOT_SET */
};

enum verdict {
    VERDICT_NO,
    VERDICT_MAYBE,
    VERDICT_YES,
};

/* What is known of the way from an entry to a pc. */
struct route {
    enum verdict reaches;
    /* These are valid for VERDICT_YES. */
    struct frame_shape shape;
    bool variable_size; /* alloca, realignment or a probing loop: shape.sp does not hold */
    bool assumed;       /* the pc lies behind a jump table, whose cases were inferred */
};

/* One recovery may follow only so many instructions. This grants the next its share. */
void routes_renew(struct modules *modules);

/* The result is valid until the next routes_renew. `pc` is a return address unless interrupted. */
const struct route *route_to(struct modules *modules, uint64_t entry, uint64_t pc,
                             bool interrupted);

/* The return addresses of the direct calls in a function. Gives how many it stored. */
size_t direct_calls_of(struct modules *modules, uint64_t entry, uint64_t *addresses, size_t limit);
