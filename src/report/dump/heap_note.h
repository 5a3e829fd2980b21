/* What a dump lacks because the collector was moving objects. */
#pragma once

#include "base/codec/json.h"
#include "model/dump.h"

/* A paragraph and an empty line, or nothing if nothing is lacking. */
void text_add_heap_note(struct text *text, const struct dump *dump);
/* The same on stderr, for outputs that have no place for it. */
void notice_heap_note(const struct dump *dump);
void json_add_heap_note(struct json *json, const struct dump *dump);
