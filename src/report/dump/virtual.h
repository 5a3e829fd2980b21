/* What the dump reports say of virtual threads and carriers. They add nothing for other threads. */
#pragma once

#include "base/text.h"
#include "dump/dump.h"

/* Whole lines, to stand under the thread's header. */
void text_add_mount(struct text *text, const struct dump *dump, const struct dump_thread *thread,
                    bool color);
