/* Reads what a thread holds, and what it waits for. */
#pragma once

#include "dump/threads/builder.h"

/* Call once the thread has its frames. `snapshot` is NULL for an unmounted virtual thread. */
void read_locks(struct dump_builder *builder, struct dump_thread *thread,
                const struct snapshot *snapshot);
