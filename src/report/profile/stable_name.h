#pragma once

#include "base/text.h"

/* Adds a dotted class name as printable text, without the parts that change from run to run. */
void text_add_stable_class(struct text *text, const char *name);
