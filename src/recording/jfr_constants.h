/* Turns the constants of a chunk into the entries of a stack table. */
#pragma once

#include "recording/jfr_chunk.h"

#define NO_STACK_REASON "the recorder got no stack"

/* Zero it, then set the first two. It serves one chunk. */
struct jfr_constants {
    const struct jfr_chunk *chunk;
    struct stack_table *table;
    const struct jvm_info *foreign_jvms[MODE_COUNT]; /* for a chunk that jpns did not write */

    struct map jvms, threads[MODE_COUNT], stacks, frames, states, symbols;
    frame_indexes path;
    struct text text;
};

/* Each gives NULL if the constant is missing or impossible. */
const char *jfr_read_string(struct jfr_constants *constants, struct jfr_value value);
const struct jvm_info *jfr_read_jvm(struct jfr_constants *constants, uint64_t key);
const struct event_thread *jfr_read_thread(struct jfr_constants *constants, uint64_t key,
                                           enum sample_mode mode);
const struct stack_trace *jfr_read_stack(struct jfr_constants *constants, uint64_t key);
/* Never fails. */
const struct jfr_state *jfr_read_state(struct jfr_constants *constants, struct jfr_value value);

void jfr_constants_free(struct jfr_constants *constants);
