#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"

char *text_reserve(struct text *text, size_t extra)
{
    if (!text->data || extra >= text->capacity - text->length) {
        text->capacity = text->capacity * 2 + extra + 128;
        text->data = alloc_resized(text->data, text->capacity, 1);
    }
    return text->data + text->length;
}

const char *text_string(struct text *text)
{
    *text_reserve(text, 0) = '\0';
    return text->data;
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

void text_add_decimal(struct text *text, int64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        digits[--first] = (char)('0' + magnitude % 10);
    } while ((magnitude /= 10) != 0);
    if (number < 0)
        text_add_char(text, '-');
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_add_hex(struct text *text, uint64_t number, int digits)
{
    char spelled[16];
    size_t first = sizeof spelled;
    do {
        spelled[--first] = "0123456789abcdef"[number & 15];
        number >>= 4;
    } while (first > 0 && (--digits > 0 || number));
    text_add(text, "0x");
    text_add_bytes(text, spelled + first, sizeof spelled - first);
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *end = text_reserve(text, 64);
    size_t room = text->capacity - text->length;
    int length = vsnprintf(end, room, format, arguments);
    if (length > 0 && (size_t)length >= room)
        vsnprintf(text_reserve(text, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    if (length > 0)
        text->length += (size_t)length;
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}
