/* Waits below Java. They are read from what the capture has seen, and stop no thread. */
#pragma once

#include "dump/threads/builder.h"

/* Call once the thread has its stack and its locks. `snapshot` is NULL for an unmounted thread. */
void read_outside_wait(struct dump_builder *builder, size_t index, const struct snapshot *snapshot);

/* Call once all threads are captured: it matches mutexes and pthread_join with their threads. */
void resolve_native_owners(struct dump_builder *builder);

/*
 * Sets idle_ms where it is missing. That costs as much as a capture, so a plain dump of many
 * threads has it only for those that findings name, and for some that wait for another process.
 */
void read_idle_times(struct dump_builder *builder);
