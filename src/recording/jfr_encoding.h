/* Writes JFR's numbers, strings and records, and the metadata that describes the schema. */
#pragma once

#include "base/text.h"

void jfr_add_number(struct text *text, uint64_t value);
/* In exactly `size` bytes, so that another value can take its place. */
void jfr_add_padded(struct text *text, uint64_t value, size_t size);
/* Accepts NULL. */
void jfr_add_string(struct text *text, const char *string);
/* Adds the body, which begins with its type's id, after its size. Empties the body. */
void jfr_add_record(struct text *text, struct text *body);

void jfr_add_metadata(struct text *text);
