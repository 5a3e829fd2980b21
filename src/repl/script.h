/* Reads commands from a file or a pipe, as any editor may have saved them. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/text.h"

enum script_encoding {
    SCRIPT_UNDECIDED,
    SCRIPT_UTF8,
    SCRIPT_UTF16_LITTLE,
    SCRIPT_UTF16_BIG,
};

/* Set `file` and zero the rest. */
struct script {
    FILE *file;
    enum script_encoding encoding;
    bool after_return;
    size_t line_number;
};

enum script_result {
    SCRIPT_LINE,
    SCRIPT_NOT_TEXT, /* the line is far too long, or holds a NUL */
    SCRIPT_END,      /* ferror tells whether reading failed */
};

/*
 * Replaces `line` with the next one, in UTF-8 and without its LF, CRLF or CR. It never waits for
 * more than that line, so another program can hold a conversation with the REPL.
 */
enum script_result script_read_line(struct script *script, struct text *line);
