#pragma once

#include "base/text.h"

static inline void text_add_base64(struct text *text, const void *data, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *bytes = data;
    for (size_t i = 0; i < size; i += 3) {
        uint32_t bits = 0;
        for (size_t j = i; j < i + 3; j++)
            bits = bits << 8 | (j < size ? bytes[j] : 0);
        for (size_t j = 0; j < 4; j++)
            text_add_char(text, i + j <= size ? digits[bits >> (18 - 6 * j) & 63] : '=');
    }
}
