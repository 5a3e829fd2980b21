/* Turns what locks say of their owners into threads of the dump. */
#pragma once

#include "dump/threads/builder.h"

/* Whether the clue, read from the lock of `object`, points to this thread. */
bool thread_is_owner(struct vm *vm, const struct thread *thread, struct lock_owner clue,
                     uint64_t object);

/* Sets the owner of every wait, and every thread's other locks. Call again after a capture. */
void resolve_owners(struct dump_builder *builder);

/* Unless dump.cycles has it, such a thread took the lock between its capture and the read. */
void drop_false_self_waits(struct dump_builder *builder);
