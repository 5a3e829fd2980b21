#pragma once

#include "base/text.h"
#include "model/dump.h"

/* The line that names a thread in jstack's format, and the one with its state. */
void jstack_add_header(struct text *text, const struct dump *dump,
                       const struct dump_thread *thread);
/* Its name in quotes. */
void jstack_add_name(struct text *text, const struct dump_thread *thread);
