/* Writes events to a JFR file as they come. After each flush the file is whole. */
#pragma once

#include "base/writer.h"
#include "model/event.h"

struct jfr_writer;

struct jfr_writer *jfr_writer_new(const struct stack_table *table);
/* Accepts NULL. */
void jfr_writer_free(struct jfr_writer *jfr);

/* Only encodes it. */
void jfr_writer_add(struct jfr_writer *jfr, const struct event *event);

/*
 * Writes what was added, always to the same file. End the chunk last of all, and before the stack
 * table is cleared. What cannot seek gets a chunk each time. A failure shows in `out`, and leaves a
 * file as it was after the last flush.
 */
void jfr_writer_flush(struct jfr_writer *jfr, struct writer *out, bool ends_chunk);

/* In place of flushing: gives what was added as a whole chunk, or an empty text if nothing was. */
void jfr_writer_take_chunk(struct jfr_writer *jfr, struct text *chunk);
