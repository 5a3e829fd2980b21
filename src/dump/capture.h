/* Captures and walks a dump's threads. */
#pragma once

#include "base/clock.h"
#include "dump/threads/builder.h"

/* How long one dump waits, in all, for collections to end. */
#define HEAP_PATIENCE_NS NS_PER_SECOND

/* Afresh, if they were captured before. It may add virtual threads. */
void dump_capture(struct dump_builder *builder, const size_t *indexes, size_t count);

/* Finds the threads that every wait hangs on. Call it again after a capture. */
void link_waits(struct dump_builder *builder);

/* Captures those whose locks may have changed since, and then links the waits. */
void link_locks(struct dump_builder *builder);

/* Whether threads that hold or await locks were read in different epochs of the heap. */
bool dump_addresses_differ(const struct dump_builder *builder);
