#include "repl/syntax.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

static bool starts_comment(const char *word)
{
    return word[0] == '#' && !isdigit((unsigned char)word[1]);
}

static bool take_quoted(const char *text, struct arena *arena, struct command_line *line,
                        struct error *error)
{
    const char *close = strchr(text + 1, text[0]);
    if (!close)
        return fail(error, ERROR_USAGE, "the closing %c is missing", text[0]);
    const char *after = skip_blanks(close + 1);
    if (*after && *after != '#')
        return fail(error, ERROR_USAGE, "'%s' follows the closing %c", after, text[0]);
    line->argument = line->words[0] = arena_string(arena, text + 1, (size_t)(close - text - 1));
    line->word_count = *line->argument != '\0';
    return true;
}

static void take_words(const char *text, struct arena *arena, struct command_line *line)
{
    const char *end = text;
    for (const char *word = text; *word && !starts_comment(word); word = skip_blanks(end)) {
        end = word + strcspn(word, BLANKS);
        if (line->word_count < WORD_LIMIT)
            line->words[line->word_count] = arena_string(arena, word, (size_t)(end - word));
        line->word_count++;
    }
    line->argument = arena_string(arena, text, (size_t)(end - text));
}

bool parse_command_line(const char *text, struct arena *arena, struct command_line *line,
                        struct error *error)
{
    *line = (struct command_line){.name = "", .argument = ""};
    text = skip_blanks(text);
    if (!*text || *text == '#')
        return true;
    size_t length = strcspn(text, BLANKS);
    char *name = arena_string(arena, text, length);
    char *slash = strchr(name + 1, '/');
    if (slash) {
        *slash = '\0';
        line->modifier = slash + 1;
    }
    line->name = name;
    text = skip_blanks(text + length);
    if (*text == '"' || *text == '\'')
        return take_quoted(text, arena, line, error);
    take_words(text, arena, line);
    return true;
}

static bool parse_in_base(const char *word, int base, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(word, &end, base);
    return isdigit((unsigned char)word[0]) && !*end && errno == 0;
}

bool parse_number(const char *word, uint64_t *number)
{
    bool decimal = word[0] != '0' && !word[strspn(word, DIGITS)];
    return parse_in_base(word, decimal ? 10 : 16, number);
}

bool parse_count(const char *word, const char *what, size_t *count, struct error *error)
{
    uint64_t number;
    bool hexadecimal = word[0] == '0' && tolower((unsigned char)word[1]) == 'x';
    if (!parse_in_base(word, hexadecimal ? 16 : 10, &number) || number > INT32_MAX)
        return fail(error, ERROR_USAGE, "%s must be a number from 0 to %d, not '%s'", what,
                    INT32_MAX, word);
    *count = (size_t)number;
    return true;
}

const char *split_offset(const char *word, struct arena *arena, uint64_t *offset)
{
    size_t sign = strlen(word);
    while (sign > 0 && word[sign] != '+' && word[sign] != '-')
        sign--;
    if (sign == 0 || !parse_number(word + sign + 1, offset)) {
        *offset = 0;
        return word;
    }
    if (word[sign] == '-')
        *offset = -*offset;
    return arena_string(arena, word, sign);
}

static const char *take_name(const char *text, struct arena *arena, struct path_step *step,
                             struct error *error)
{
    size_t length = strcspn(text, ".[]" BLANKS);
    step->name = arena_string(arena, text, length);
    if (length == 0)
        fail(error, ERROR_USAGE, "a name is missing");
    return length ? text + length : NULL;
}

static const char *take_index(const char *text, struct arena *arena, struct path_step *step,
                              struct error *error)
{
    text = skip_blanks(text);
    size_t length = strcspn(text, "]" BLANKS);
    const char *close = skip_blanks(text + length);
    if (*close != ']') {
        fail(error, ERROR_USAGE, "a ] is missing");
        return NULL;
    }
    const char *digits = arena_string(arena, text, length);
    return parse_count(digits, "an index", &step->index, error) ? close + 1 : NULL;
}

bool parse_path(const char *text, struct arena *arena, struct path *path, struct error *error)
{
    *path = (struct path){.text = text};
    const char *rest = text;
    do {
        if (path->count == STEP_LIMIT)
            return fail(error, ERROR_USAGE, "a path may have %d steps at most", STEP_LIMIT);
        struct path_step *step = &path->steps[path->count++];
        if (path->count == 1)
            rest = take_name(rest, arena, step, error);
        else if (*rest == '.')
            rest = take_name(rest + 1, arena, step, error);
        else if (*rest == '[')
            rest = take_index(rest + 1, arena, step, error);
        else
            return fail(error, ERROR_USAGE,
                        "'%s' cannot follow '%.*s': only .FIELD and [INDEX] can", skip_blanks(rest),
                        (int)(rest - text), text);
        if (!rest)
            return fail(error, error->code, "%s in '%s'", error->message, text);
        step->end = (size_t)(rest - text);
    } while (*rest);
    return true;
}

bool loosely_matches(const char *pattern, const char *name)
{
    return strcasestr(name, pattern) || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}
