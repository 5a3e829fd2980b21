/* Captures and walks a dump's threads. */
#pragma once

#include "base/clock.h"
#include "dump/threads/builder.h"

/* How long one dump waits, in all, for collections to end. */
#define HEAP_PATIENCE_NS NS_PER_SECOND

/* Afresh, if they were captured before. It may add virtual threads. */
void dump_capture(struct dump_builder *builder, const size_t *indexes, size_t count);

/* Captures those whose locks may have changed since, and then finds the owner of every wait. */
void link_locks(struct dump_builder *builder);

/* Captures them as a new look, and notes which of them have slept since their last one. */
void dump_look_again(struct dump_builder *builder, const size_t *indexes, size_t count);

void drop_snapshot(struct dump_builder *builder, struct dump_thread *thread);

/* Whether threads that hold or await locks were read in different epochs of the heap. */
bool dump_addresses_differ(const struct dump_builder *builder);
