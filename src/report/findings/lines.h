/* A finding's words are lines of raw text, each of which ends with a NUL. The first is its
 * headline. */
#pragma once

#include "base/text.h"
#include "model/dump.h"

/* Each adds the lines, and gives one sentence on what usually mends such a thing. */
#define DECLARE(KIND, name)                                                                        \
    const char *describe_##name(struct text *line, const struct dump *dump,                        \
                                const struct finding *finding);
FINDING_KINDS(DECLARE)
#undef DECLARE

static inline void end_line(struct text *lines)
{
    text_add_char(lines, '\0');
}

#define add_line(lines, ...) (text_printf(lines, __VA_ARGS__), end_line(lines))
