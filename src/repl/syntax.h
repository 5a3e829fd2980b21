/* The REPL's syntax: lines, numbers and paths. Nothing here needs a target. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

#define BLANKS " \t\r\n\v\f"

enum {
    WORD_LIMIT = 8,
    STEP_LIMIT = 64,
};

struct command_line {
    const char *name;     /* "" for a blank line or a comment */
    const char *modifier; /* what follows the slash in "x/4", or NULL */
    const char *argument; /* the rest, without its comment or the quotes around it; may be "" */
    const char *words[WORD_LIMIT]; /* the first words of the argument */
    size_t word_count;             /* of all its words */
};

/* A word that starts with # starts a comment, unless a digit follows, as in "Timer #1". */
bool parse_command_line(const char *text, struct arena *arena, struct command_line *line,
                        struct error *error);

/* Decimal; or hexadecimal if it starts with 0x or 0, or starts with a digit and has a letter. */
bool parse_number(const char *word, uint64_t *number);
/* Decimal, or hexadecimal after 0x. `what` names it in the error. */
bool parse_count(const char *word, const char *what, size_t *count, struct error *error);

/* Splits "BASE", "BASE+NUMBER" or "BASE-NUMBER". The offset wraps around. */
const char *split_offset(const char *word, struct arena *arena, uint64_t *offset);

struct path_step {
    const char *name; /* NULL for an index */
    size_t index;
    size_t end; /* how much of the path's text leads up to here */
};

/* NAME[.FIELD|[INDEX]]... The first step is always a name. */
struct path {
    const char *text;
    struct path_step steps[STEP_LIMIT];
    size_t count;
};

bool parse_path(const char *text, struct arena *arena, struct path *path, struct error *error);

/* Ignores case. A pattern without wildcards matches anywhere in the name; "" matches any name. */
bool loosely_matches(const char *pattern, const char *name);
