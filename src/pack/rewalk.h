/* Walks a dump's thread once more, so that a pack can show what today's walker makes of it. */
#pragma once

#include "dump/threads/builder.h"

/*
 * With the memory of `inspection`, which need not be the builder's. A mounted virtual thread and
 * its carrier have one stack. False if there is nothing to start from.
 */
bool rewalk(struct inspection *inspection, const struct dump_builder *builder,
            const struct dump_thread *thread, struct stack *stack);

/* Whether such a stack has the frames that the dump has. It names all of them. */
bool rewalk_agrees(struct inspection *inspection, const struct dump_builder *builder,
                   const struct dump_thread *thread, const struct stack *stack);
