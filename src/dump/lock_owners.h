/* Turns what locks say of their owners into threads of the dump. */
#pragma once

#include "dump/dump.h"

/* Whether the clue, read from the lock of `object`, points to this thread. */
bool thread_is_owner(struct vm *vm, const struct thread *thread, struct lock_owner clue,
                     uint64_t object);

void wait_clear_owner(struct wait *wait);

/* Sets the owner of every wait, and every thread's other locks. Call again after a capture. */
void resolve_owners(struct dump *dump);
