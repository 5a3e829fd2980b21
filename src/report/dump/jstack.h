#pragma once

#include "base/writer.h"
#include "model/dump.h"

/* As the target's own jstack would print it. The dump needs its jstack details. */
void write_dump_jstack(struct writer *writer, const struct dump *dump);
