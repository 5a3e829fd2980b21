/* Why a mounted virtual thread cannot leave its carrier. */
#pragma once

#include "dump/threads/builder.h"

/* A few words for each reason, or NULL if it is not pinned. `entry` is its continuation's. */
const char *why_pinned(struct dump_builder *builder, const struct dump_thread *thread,
                       const struct snapshot *snapshot, uint64_t entry);
