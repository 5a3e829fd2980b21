/* Enters a walked stack in the dump, with its names, locks and locals. */
#pragma once

#include "dump/threads/builder.h"

/* Gives the thread a copy of the stack's frames. An unmounted one's snapshot has only `more`. */
void dump_set_stack(struct dump_builder *builder, struct dump_thread *thread,
                    const struct stack *stack, const struct snapshot *snapshot);

/* Ends `defers_names`. */
void name_native_frames(struct dump_builder *builder);
