/* The lines about locks in a text dump. Each ends with a newline. */
#pragma once

#include "base/text.h"
#include "model/dump.h"

/* Under the thread's header: what it waits for, and the locks that no frame shows. */
void text_add_thread_locks(struct text *text, const struct dump_thread *thread, bool color);
/* Under one location: the monitors that it holds. */
void text_add_location_locks(struct text *text, const struct dump_thread *thread, size_t frame,
                             size_t depth, bool color);
/* Under the header of a thread whose frames are not shown: the monitors that they hold. */
void text_add_frame_locks(struct text *text, const struct dump_thread *thread, bool color);
