/* What the readers of futures, pools and read locks share. They run inside one heap guard. */
#pragma once

#include "dump/threads/builder.h"

struct blocker_search {
    struct dump_builder *builder;
    struct vm *vm;
    uint64_t epoch;
    struct map by_id; /* dump_threads */
};

/* Whether the addresses that were read with this thread still hold. */
static inline bool is_current(const struct blocker_search *search, const struct dump_thread *thread)
{
    return search->epoch && capture_of(search->builder, thread)->heap_epoch == search->epoch;
}

/* The index of a java.lang.Thread in the dump, or NO_THREAD. */
size_t index_of_thread(const struct blocker_search *search, struct object thread);

/* These fail, and give null, if the field is null too. */
bool member_of(struct vm *vm, struct object holder, const char *name, struct object *value);
/* The same for a field that has had two names. */
bool either_member_of(struct vm *vm, struct object holder, const char *name, const char *other_name,
                      struct object *value);

/* One more thread that the wait cannot end without. */
void add_blocker(struct blocker_search *search, struct wait *wait, size_t thread);
