#pragma once

#include "base/text.h"

/* Adds one gzip member. */
void text_add_gzip(struct text *text, const struct text *plain);
