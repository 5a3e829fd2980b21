/* The formats of a whole dump. */
#pragma once

#include "base/writer.h"
#include "model/dump.h"

void write_dump_text(struct writer *writer, const struct dump *dump, bool group, bool color);
void write_dump_json(struct writer *writer, const struct dump *dump, bool group);
/* As the target's own jstack would print it. The dump needs its jstack details. */
void write_dump_jstack(struct writer *writer, const struct dump *dump);

/* The findings, and the other threads in groups, on one screen. */
void write_why(struct writer *writer, const struct dump *dump, bool color);
