#include "base/unicode.h"

#include <stdbool.h>

#include "base/bytes.h"

static bool is_surrogate(uint32_t unit)
{
    return unit >= 0xd800 && unit <= 0xdfff;
}

static bool is_surrogate_pair(uint32_t high, uint32_t low)
{
    return high >> 10 == 0x36 && low >> 10 == 0x37;
}

static uint32_t join_surrogates(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

/* Lets surrogates through, as modified UTF-8 needs. Stops at a NUL whatever `size` says. */
static uint32_t decode(const uint8_t *bytes, size_t size, size_t *used)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *used = 1;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return UNICODE_REPLACEMENT;
    size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t codepoint = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (i >= size || (bytes[i] & 0xc0) != 0x80)
            return UNICODE_REPLACEMENT;
        codepoint = codepoint << 6 | (bytes[i] & 0x3fU);
    }
    bool embedded_nul = length == 2 && codepoint == 0;
    if ((codepoint < smallest[length] && !embedded_nul) || codepoint > 0x10ffff)
        return UNICODE_REPLACEMENT;
    *used = length;
    return codepoint;
}

uint32_t utf8_next(const char **cursor)
{
    size_t used;
    uint32_t codepoint = decode((const uint8_t *)*cursor, 4, &used);
    *cursor += used;
    return is_surrogate(codepoint) ? UNICODE_REPLACEMENT : codepoint;
}

void text_add_codepoint(struct text *text, uint32_t codepoint)
{
    if (codepoint > 0 && codepoint < 0x80) {
        text_add_char(text, (char)codepoint);
        return;
    }
    if (is_surrogate(codepoint) || codepoint > 0x10ffff)
        codepoint = UNICODE_REPLACEMENT;
    unsigned trailing = 1U + (codepoint >= 0x800) + (codepoint >= 0x10000);
    text_add_char(text, (char)(0xff80U >> trailing | codepoint >> 6 * trailing));
    while (trailing-- > 0)
        text_add_char(text, (char)(0x80 | (codepoint >> 6 * trailing & 0x3f)));
}

void text_add_latin1(struct text *text, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        text_add_codepoint(text, bytes[i]);
}

void text_add_utf16(struct text *text, const uint8_t *little_endian, size_t units)
{
    for (size_t i = 0; i < units; i++) {
        uint32_t unit = load_u16(little_endian + 2 * i);
        if (i + 1 < units && is_surrogate_pair(unit, load_u16(little_endian + 2 * i + 2)))
            unit = join_surrogates(unit, load_u16(little_endian + 2 * ++i));
        text_add_codepoint(text, unit);
    }
}

void text_add_modified_utf8(struct text *text, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0, used = 0; at < size; at += used) {
        uint32_t unit = decode(bytes + at, size - at, &used);
        if (is_surrogate(unit) && at + used < size) {
            size_t more;
            uint32_t low = decode(bytes + at + used, size - at - used, &more);
            if (is_surrogate_pair(unit, low)) {
                unit = join_surrogates(unit, low);
                used += more;
            }
        }
        text_add_codepoint(text, unit);
    }
}

void text_cut(struct text *text, size_t length)
{
    if (length >= text->length)
        return;
    while (length && (text->data[length] & 0xc0) == 0x80)
        length--;
    text->length = length;
}

const char *after_byte_order_mark(const char *utf8)
{
    static const char mark[] = "\xef\xbb\xbf";
    return strncmp(utf8, mark, strlen(mark)) == 0 ? utf8 + strlen(mark) : utf8;
}
