#pragma once

#include "base/writer.h"
#include "dump/dump.h"

/* As the target's own jstack would print it. The VM's threads need their snapshots. */
void write_dump_jstack(struct writer *writer, const struct dump *dump);
