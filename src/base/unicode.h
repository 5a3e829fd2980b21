#pragma once

#include "base/text.h"

enum {
    UNICODE_REPLACEMENT = 0xfffd
};

/*
 * Decodes one character of a non-empty string and advances past it. A byte that is not UTF-8 gives
 * UNICODE_REPLACEMENT. The two bytes C0 80, which stand for NUL inside a name, give 0.
 */
uint32_t utf8_next(const char **cursor);

/* These write UTF-8, with NUL as C0 80, and a lone surrogate as UNICODE_REPLACEMENT. */
void text_add_codepoint(struct text *text, uint32_t codepoint);
void text_add_latin1(struct text *text, const uint8_t *bytes, size_t count);
void text_add_utf16(struct text *text, const uint8_t *little_endian, size_t units);
void text_add_modified_utf8(struct text *text, const uint8_t *bytes, size_t size);

/* Shortens UTF-8 to at most so many bytes, without splitting a character. */
void text_cut(struct text *text, size_t length);

const char *after_byte_order_mark(const char *utf8);
