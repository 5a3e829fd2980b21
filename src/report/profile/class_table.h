/* The pairs of a class and one of the program's methods that weigh most. */
#pragma once

#include "base/text.h"
#include "model/profile.h"

/*
 * Adds nothing, and so not `before` either, if no stack has a class. Rss mode has regions for
 * classes, and is ranked by what is still resident.
 */
void class_table_add(struct text *text, const char *before, const struct profile *profile,
                     size_t row_limit);
