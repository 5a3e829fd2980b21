#pragma once

#include "dump/threads/builder.h"

/* Sets the thread's wait, unless it waits for nothing that has a name. Its owner stays a clue. */
void read_wait(struct dump_builder *builder, struct dump_thread *thread,
               const struct snapshot *snapshot);

/* The holder of an AbstractOwnableSynchronizer, or else the first of its readers. */
struct lock_owner synchronizer_owner(struct vm *vm, struct object lock);

struct lock_object lock_object_of(struct vm *vm, struct object object);

/* Of a java.lang.Thread, virtual or not. */
bool thread_has_ended(struct vm *vm, struct object thread);
