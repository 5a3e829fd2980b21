/* A dump as text. Each piece ends with a newline. */
#pragma once

#include "base/writer.h"
#include "model/dump.h"

void write_dump_text(struct writer *writer, const struct dump *dump, bool group, bool color);

void text_add_thread_header(struct text *text, const struct dump_thread *thread, bool color);
/* Adds nothing if the stack is complete. */
void text_add_incomplete(struct text *text, const struct dump_thread *thread, bool color);
