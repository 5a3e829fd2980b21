/*
 * The last minute of events, as chunks of a recording. Each chunk stands alone, so the oldest can
 * be dropped, and none needs the stack table once it is cut.
 */
#pragma once

#include "recording/jfr_writer.h"

struct ring_chunk {
    uint8_t *deflated;
    size_t size, plain_size;
    uint64_t cut_ns; /* on the monotonic clock */
};

/* A zeroed one is empty. */
struct ring {
    struct jfr_writer *jfr;
    VEC(struct ring_chunk) chunks; /* the oldest first */
};

/* Events are from this table from now on. Cut first. */
void ring_use_table(struct ring *ring, const struct stack_table *table);
void ring_add(struct ring *ring, const struct event *event);
/* Makes a chunk of what was added, and drops those that are too old or too many. */
void ring_cut(struct ring *ring, uint64_t now_ns);
/* Writes the chunks that have been cut, which make a JFR file. */
void ring_write(const struct ring *ring, struct writer *writer);
void ring_free(struct ring *ring);
