/* Names from the target pass through one of these, so that they stay text. Both write UTF-8. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* True for what could steer a terminal, break a line or reorder the text around it. */
bool is_control_codepoint(uint32_t codepoint);

/* For terminals and lines: a control character becomes \n, \r, \t, \xNN or \uNNNN. */
void text_add_printable(struct text *text, const char *string);

/* A JSON string, with its quotes. */
void text_add_json(struct text *text, const char *string);
