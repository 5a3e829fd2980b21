/* The virtual threads of a dump. Each is a thread of its own, after the kernel's threads. */
#pragma once

#include "dump/dump.h"

/*
 * Gives a thread that was just walked its stack, and the virtual thread that it carries the upper
 * part. It may add a thread to the dump.
 */
void dump_set_stacks(struct dump *dump, size_t index, struct stack *stack,
                     const struct snapshot *snapshot);

/* Finds the virtual thread with this id, or adds it. An id of 0 is unknown, and always new. */
size_t dump_virtual_index(struct dump *dump, int64_t id);

/* Also selects it, if --thread does. */
void dump_mark_captured(const struct dump *dump, struct dump_thread *thread);

/* The carrier of a mounted virtual thread, and the reverse. NULL for any other thread. */
static inline struct dump_thread *dump_partner(const struct dump *dump,
                                               const struct dump_thread *thread)
{
    return thread->partner ? &dump->threads.items[thread->partner - 1] : NULL;
}

/* The thread whose frames are on top of this one's stack: its virtual thread, or itself. */
static inline size_t dump_topmost(const struct dump *dump, size_t index)
{
    const struct dump_thread *thread = &dump->threads.items[index];
    return thread->partner && !thread->thread.is_virtual ? thread->partner - 1 : index;
}
