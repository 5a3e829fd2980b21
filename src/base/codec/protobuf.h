/* Writers for varints, which JFR has too, and for protobuf's fields. */
#pragma once

#include "base/text.h"

static inline void text_add_varint(struct text *text, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        text_add_char(text, (char)(value | 0x80));
    text_add_char(text, (char)value);
}

static inline void protobuf_number(struct text *text, unsigned field, uint64_t value)
{
    text_add_varint(text, field << 3);
    text_add_varint(text, value);
}

/* Also for strings and packed numbers. */
static inline void protobuf_message(struct text *text, unsigned field, const struct text *message)
{
    text_add_varint(text, field << 3 | 2);
    text_add_varint(text, message->length);
    text_add_bytes(text, message->data, message->length);
}
