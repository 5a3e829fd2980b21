#pragma once

#include "dump/threads/builder.h"

/* Sets dump.jstack. The VM's own threads need their snapshots. */
void read_jstack_details(struct dump_builder *builder);
