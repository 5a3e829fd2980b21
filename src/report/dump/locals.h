/* Locals in the dump reports. Each of these adds nothing where a dump has none. */
#pragma once

#include "base/text.h"
#include "model/dump.h"

/* Whole lines, to stand under the location's own. */
void text_add_locals(struct text *text, const struct dump_thread *thread, size_t frame,
                     size_t depth, bool color);

/* Bytes that are equal for two equal stacks only if their locals are too. */
void key_add_locals(struct text *key, const struct dump_thread *thread);
