/* The edges of the wait graph that no lock's owner gives: futures, pools, readers and carriers. */
#pragma once

#include "dump/threads/builder.h"

/* Adds the threads that those edges need, and whose addresses a collection has outdated. */
void list_outdated_threads(struct dump_builder *builder, index_list *threads);

/* Call after resolve_owners. */
void link_blockers(struct dump_builder *builder);
