/* The pieces of a text dump that the REPL shows too. Each ends with a newline. */
#pragma once

#include "base/text.h"
#include "model/dump.h"

void text_add_thread_header(struct text *text, const struct dump_thread *thread, bool color);
/* Adds nothing if the stack is complete. */
void text_add_incomplete(struct text *text, const struct dump_thread *thread, bool color);
