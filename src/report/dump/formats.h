/* The formats of a whole dump. */
#pragma once

#include "base/writer.h"
#include "model/dump.h"

struct dump_style {
    bool group;     /* threads with the same stack, the largest group first */
    bool java_only; /* no frames but Java's, and no threads without one */
    bool color;
    const char *incident; /* for JSON: an object that says why the dump was taken, or NULL */
};

void write_dump_text(struct writer *writer, const struct dump *dump, struct dump_style style);
void write_dump_json(struct writer *writer, const struct dump *dump, struct dump_style style);
/* As the target's own jstack would print it. The dump needs its jstack details. */
void write_dump_jstack(struct writer *writer, const struct dump *dump);

/* The findings, and the other threads in groups, on one screen. */
void write_why(struct writer *writer, const struct dump *dump, bool color);
/* For a dump from before the trouble, which must not read as an all-clear. */
void write_earlier_why(struct writer *writer, const struct dump *dump);
