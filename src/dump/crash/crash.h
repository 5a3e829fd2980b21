#pragma once

#include "dump/threads/builder.h"

/* Sets dump.crash if the dump is of a core whose process crashed. Needs every thread's snapshot. */
void read_crash(struct dump_builder *builder);
