#include "repl/script.h"

#include "base/unicode.h"

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"
#define UTF8_NO_BREAK_SPACE "\xc2\xa0"

enum {
    LINE_LIMIT = 64 * 1024
};

/* UTF-16 is known by its byte order mark, whose two bytes never occur in UTF-8. */
static enum script_encoding detect_encoding(FILE *file)
{
    int first = getc(file);
    if (first != 0xff && first != 0xfe) {
        ungetc(first, file);
        return SCRIPT_UTF8;
    }
    getc(file);
    return first == 0xff ? SCRIPT_UTF16_LITTLE : SCRIPT_UTF16_BIG;
}

static int read_unit(const struct script *script)
{
    int first = getc(script->file);
    if (script->encoding == SCRIPT_UTF8 || first == EOF)
        return first;
    int second = getc(script->file);
    if (second == EOF)
        return EOF;
    return script->encoding == SCRIPT_UTF16_BIG ? first << 8 | second : second << 8 | first;
}

/* Files that were joined have a mark on later lines too, and pasted text has no-break spaces. */
static void blank_out(struct text *line, const char *invisible)
{
    size_t length = strlen(invisible);
    const char *from = text_string(line);
    for (line->length = 0; *from; line->length++) {
        bool found = strncmp(from, invisible, length) == 0;
        line->data[line->length] = (char)(found ? ' ' : *from);
        from += found ? length : 1;
    }
}

enum script_result script_read_line(struct script *script, struct text *line)
{
    if (script->encoding == SCRIPT_UNDECIDED)
        script->encoding = detect_encoding(script->file);
    size_t unit_size = script->encoding == SCRIPT_UTF8 ? 1 : 2;
    int unit = read_unit(script);
    if (unit == '\n' && script->after_return)
        unit = read_unit(script);
    if (unit == EOF)
        return SCRIPT_END;

    AUTO_TEXT struct text units = {0};
    bool is_text = true;
    for (; unit != EOF && unit != '\n' && unit != '\r'; unit = read_unit(script)) {
        is_text &= unit != 0 && units.length < LINE_LIMIT;
        if (is_text)
            text_add_bytes(&units, &unit, unit_size);
    }
    script->after_return = unit == '\r';
    script->line_number++;

    line->length = 0;
    if (unit_size == 1)
        text_add_bytes(line, units.data, units.length);
    else
        text_add_utf16(line, (const uint8_t *)units.data, units.length / 2);
    blank_out(line, UTF8_BYTE_ORDER_MARK);
    blank_out(line, UTF8_NO_BREAK_SPACE);
    return is_text ? SCRIPT_LINE : SCRIPT_NOT_TEXT;
}
