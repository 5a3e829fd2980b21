/*
 * Follows machine code from a function's entry, through branches and tail calls but over other
 * calls. That tells whether the function can get to a pc, and what its frame looks like there.
 */
#pragma once

#include "native/module.h"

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

struct trace {
    enum verdict reaches;
    /* These are valid for VERDICT_YES. */
    struct frame_shape shape;
    bool variable_size; /* alloca, realignment or a probing loop: shape.sp does not hold */
    bool assumed;       /* the pc lies behind a jump table, whose cases were inferred */
};

/* One recovery may follow only so many instructions. This grants the next its share. */
void traces_renew(struct modules *modules);

/* The result is valid until the next traces_renew. `pc` is a return address unless interrupted. */
const struct trace *trace_to(struct modules *modules, uint64_t entry, uint64_t pc,
                             bool interrupted);

/* The return addresses of the direct calls in a function. Gives how many it stored. */
size_t trace_calls(struct modules *modules, uint64_t entry, uint64_t *addresses, size_t limit);

/* Accepts NULL. */
void traces_free(struct traces *traces);
