#include "base/escape.h"

#include "base/unicode.h"

bool is_control_codepoint(uint32_t codepoint)
{
    return codepoint < 0x20 || (codepoint >= 0x7f && codepoint <= 0x9f) ||
           (codepoint >= 0x2028 && codepoint <= 0x202e) ||
           (codepoint >= 0x2066 && codepoint <= 0x2069);
}

static void add_escaped(struct text *text, const char *string, bool json)
{
    while (*string) {
        const char *plain = string;
        while (*string >= ' ' && *string <= '~' && !(json && (*string == '"' || *string == '\\')))
            string++;
        text_add_bytes(text, plain, (size_t)(string - plain));
        if (!*string)
            return;
        uint32_t codepoint = utf8_next(&string);
        if (codepoint == '"' || codepoint == '\\')
            text_printf(text, "\\%c", (char)codepoint);
        else if (codepoint == '\n')
            text_add(text, "\\n");
        else if (codepoint == '\r')
            text_add(text, "\\r");
        else if (codepoint == '\t')
            text_add(text, "\\t");
        else if (!is_control_codepoint(codepoint))
            text_add_codepoint(text, codepoint);
        else if (json || codepoint > 0xff)
            text_printf(text, "\\u%04x", codepoint);
        else
            text_printf(text, "\\x%02x", codepoint);
    }
}

void text_add_printable(struct text *text, const char *string)
{
    add_escaped(text, string, false);
}

void text_add_json(struct text *text, const char *string)
{
    text_add_char(text, '"');
    add_escaped(text, string, true);
    text_add_char(text, '"');
}
