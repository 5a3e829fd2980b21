/* The snapshots of a dump's threads in a pack: registers, stacks and the VM's records. */
#pragma once

#include "dump/threads/builder.h"
#include "pack/format/container.h"

/* Those of the selected threads. */
void stacks_write(const struct dump_builder *builder, part_list *parts);
/* Gives the builder's threads their snapshots, up to the first one that makes no sense. */
void stacks_read(struct dump_builder *builder, struct span part);
