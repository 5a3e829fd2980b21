/* The virtual threads that are on no carrier. They are read from the heap, while the JVM runs. */
#pragma once

#include "dump/threads/builder.h"
#include "hotspot/loom/thread_containers.h"

/* Gives whether the listing is exact: undamaged, and made while no object moved. */
bool dump_list_virtual(struct dump_builder *builder, struct virtual_listing *listing);

/* Adds all that no carrier was seen with. */
void dump_add_unmounted(struct dump_builder *builder);

/* Reads once more those of these threads that are unmounted, and the builder's displaced ones. */
void dump_reread_unmounted(struct dump_builder *builder, const size_t *indexes, size_t count);
