/* Terminal colours, by what they mean. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

#define COLOR_THREAD "1"
#define COLOR_JAVA "32"
#define COLOR_NATIVE "36"
#define COLOR_VM "33"
#define COLOR_STUB "35"
#define COLOR_LOCK "34"
#define COLOR_DETAIL "2"
#define COLOR_ALERT "1;31"

static inline void color_begin(struct text *text, bool color, const char *code)
{
    if (color) {
        text_add(text, "\x1b[");
        text_add(text, code);
        text_add_char(text, 'm');
    }
}

static inline void color_end(struct text *text, bool color)
{
    color_begin(text, color, "0");
}
