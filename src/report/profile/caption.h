/* The words around a flame graph. */
#pragma once

#include "base/text.h"
#include "model/profile.h"

/* "CPU time, 2970 samples at 99 Hz over 30.0 s, ..." */
void caption_add_summary(struct text *text, const struct profile *profile);

/* "cpu mode at 99 Hz with perf" */
void caption_add_method(struct text *text, const struct jvm_info *jvm);

/* "297 samples", "1.5 MiB" or "2.40 s". */
void text_add_weight(struct text *text, enum sample_mode mode, uint64_t weight);

/* Whether any JVM's allocations were only spread over its CPU samples. */
bool caption_is_approximate(const struct profile *profile);

/* Each adds a sentence, without its full stop, or gives false if there is nothing to say. */
bool caption_add_pauses(struct text *text, const struct profile *profile);
bool caption_add_mode(struct text *text, const struct profile *profile);
bool caption_add_virtual(struct text *text, const struct profile *profile);

/* Adds a raw string as text of an HTML or XML element. */
void text_add_markup(struct text *text, const char *string);
