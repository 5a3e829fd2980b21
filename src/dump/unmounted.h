/* The virtual threads that are on no carrier. They are read from the heap, while the JVM runs. */
#pragma once

#include "dump/threads/builder.h"

/* Adds all that no carrier was seen with. */
void dump_add_unmounted(struct dump_builder *builder);

/* Reads once more those of these threads that are unmounted. */
void dump_reread_unmounted(struct dump_builder *builder, const size_t *indexes, size_t count);
