/* The arguments and locals of a dump's Java frames, read while its stack copies last. */
#pragma once

#include "dump/dump.h"
#include "hotspot/values/java_value.h"

/* Strings are raw, and last as long as the dump. */
struct local {
    const char *name;
    const char *type; /* as Java source spells it; NULL if unknown */
    const char *text; /* the value, or in angle brackets the reason why there is none */
    struct java_value value;
    uint32_t slot;
};

struct local_list {
    struct local *items;
    size_t count;
};

/* The thread has its frames and sites. `snapshot` is NULL if they are all in the heap. */
void locals_read(struct dump *dump, struct dump_thread *thread, const struct snapshot *snapshot);

/* A collection came between the capture and the reading, so no reference can be believed. */
void locals_withdraw_references(struct dump *dump, const struct dump_thread *thread);

/* Of one location of one frame. NULL unless it is Java's and the dump was taken with locals. */
static inline const struct local_list *thread_locals(const struct dump_thread *thread, size_t frame,
                                                     size_t depth)
{
    return thread->locals && thread->locals[frame] ? &thread->locals[frame][depth] : NULL;
}
