/* Threads that are captured together, perhaps by another CPU while earlier ones are walked. */
#pragma once

#include "dump/threads/builder.h"
#include "hotspot/code/code_freeing.h"

/* Threads are walked soon after their capture, and their stack copies then reused. */
enum {
    BATCH_SIZE = 128
};

/* A zeroed one is empty. */
struct batch {
    struct capture_request requests[BATCH_SIZE];
    struct snapshot snapshots[BATCH_SIZE];
    struct code_moment code; /* from before the capture */

    bool is_ahead;
    uint64_t heap_epoch; /* in which it went ahead */
};

/* Outside the heap's guard. The next batch_capture must be for the same threads. */
void batch_go_ahead(struct dump_builder *builder, struct batch *batch, const size_t *indexes,
                    size_t count);
/* Inside the heap's guard. It fills the snapshots, and leaves the inspection ready to walk them. */
void batch_capture(struct dump_builder *builder, struct batch *batch, const size_t *indexes,
                   size_t count);
void batch_free(struct batch *batch);
