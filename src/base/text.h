/* A growable string or byte buffer. A zeroed one is empty. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct text {
    char *data; /* terminated only by text_string */
    size_t length;
    size_t capacity;
};

/* Makes room for `extra` more bytes and a NUL, and gives the end of the text. */
char *text_reserve(struct text *text, size_t extra) __attribute__((returns_nonnull));
const char *text_string(struct text *text);
void text_free(struct text *text);

#define AUTO_TEXT __attribute__((cleanup(text_free)))

static inline void text_add_bytes(struct text *text, const void *bytes, size_t size)
{
    if (size) {
        memcpy(size < text->capacity - text->length ? text->data + text->length
                                                    : text_reserve(text, size),
               bytes, size);
        text->length += size;
    }
}

static inline void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

static inline void text_add_char(struct text *text, char character)
{
    text_add_bytes(text, &character, 1);
}

void text_add_decimal(struct text *text, int64_t number);
/* "0x" and at least `digits` digits. */
void text_add_hex(struct text *text, uint64_t number, int digits);
void text_printf(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vprintf(struct text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
