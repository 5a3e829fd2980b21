/* The arguments and locals of a dump's Java frames, read while its stack copies last. */
#pragma once

#include "dump/threads/builder.h"
#include "hotspot/values/java_value.h"

/* The thread has its frames and sites. */
void locals_read(struct dump_builder *builder, struct dump_thread *thread,
                 const struct snapshot *snapshot);

/* The values behind a list of the dump, in its order. */
static inline struct java_value *local_values(const struct dump_builder *builder,
                                              const struct local_list *list)
{
    return map_get(&builder->values, (uintptr_t)list);
}
