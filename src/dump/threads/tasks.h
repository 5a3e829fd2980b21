#pragma once

#include "dump/threads/builder.h"

/* Notes the pool that the thread works for and the tasks that it runs, while its stack copy lasts.
 */
void read_tasks(struct dump_builder *builder, const struct dump_thread *thread,
                const struct snapshot *snapshot);
