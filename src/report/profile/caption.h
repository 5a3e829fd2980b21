/* The words around a flame graph. */
#pragma once

#include "base/text.h"
#include "model/profile.h"

/* "CPU time, 2970 samples at 99 Hz over 30.0 s, ..." */
void caption_add_summary(struct text *text, const struct profile *profile);

/* Each adds a sentence, without its full stop, or gives false if there is nothing to say. */
bool caption_add_pauses(struct text *text, const struct profile *profile);
bool caption_add_virtual(struct text *text, const struct profile *profile);

/* Adds a raw string as text of an HTML or XML element. */
void text_add_markup(struct text *text, const char *string);
