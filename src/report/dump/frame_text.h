#pragma once

#include "base/text.h"
#include "model/location.h"

/* One line in the shape of HotSpot's pns, or an indented one if inlined. Adds no newline. */
void text_add_location(struct text *text, const struct location *location, bool color);
