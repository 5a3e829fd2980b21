/* The virtual threads of a dump. Each is a thread of its own, after the kernel's threads. */
#pragma once

#include "dump/threads/builder.h"

/*
 * Gives a thread that was just walked its stack, and the virtual thread that it carries the upper
 * part. It may add a thread to the dump.
 */
void dump_set_stacks(struct dump_builder *builder, size_t index, struct stack *stack,
                     const struct snapshot *snapshot);

/* Finds the virtual thread with this id, or adds it. An id of 0 is unknown, and always new. */
size_t dump_virtual_index(struct dump_builder *builder, int64_t id);

/* Also selects it, if --thread does. */
void dump_mark_captured(const struct dump_builder *builder, struct dump_thread *thread);
