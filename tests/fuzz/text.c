/* What users type, what /proc says, names from the target, and source archives. */
#include "fuzz.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "base/codec/zip.h"
#include "base/escape.h"
#include "base/unicode.h"
#include "cli/options/parse.h"
#include "repl/script.h"
#include "repl/syntax.h"
#include "target/proc/maps.h"
#include "target/proc/procfs.h"

static void parse_line(const char *text)
{
    struct arena arena = {0};
    struct command_line line;
    struct error error;
    if (parse_command_line(text, &arena, &line, &error)) {
        struct path path;
        if (parse_path(line.argument, &arena, &path, &error))
            FUZZ_CHECK(path.count > 0 && path.steps[path.count - 1].end <= strlen(path.text));
        for (size_t i = 0; i < line.word_count && i < WORD_LIMIT; i++) {
            uint64_t number;
            size_t count;
            parse_number(split_offset(line.words[i], &arena, &number), &number);
            parse_count(line.words[i], "count", &count, &error);
        }
    }
    arena_free(&arena);
}

FUZZ_TARGET(repl_syntax)
{
    struct script script = {.file = fdopen(fuzz_file(input), "r")};
    AUTO_TEXT struct text line = {0};
    for (enum script_result result; (result = script_read_line(&script, &line)) != SCRIPT_END;)
        if (result == SCRIPT_LINE)
            parse_line(text_string(&line));
    fclose(script.file);
}

/* Words with a NUL after each. They are only parsed, never run. */
FUZZ_TARGET(options)
{
    AUTO_FREE char *text = fuzz_string(input);
    char *words[16] = {(char[]){"jpns"}};
    size_t count = 1;
    for (size_t at = 0; at < input.size && count + 1 < COUNT_OF(words); at += strlen(text + at) + 1)
        words[count++] = text + at;
    struct options options;
    struct error error;
    if (!options_parse(&options, (int)count, words, NULL, &error))
        FUZZ_CHECK(error.code && error.message[0]);
    options_free(&options);
}

FUZZ_TARGET(procfs)
{
    AUTO_FREE char *text = fuzz_string(input);
    struct procfs_stat stat;
    struct procfs_status status;
    struct mapping mapping;
    if (procfs_parse_stat(text, &stat))
        fuzz_touch(stat.name);
    procfs_parse_status(text, &status);
    if (maps_parse_line(text, &mapping))
        fuzz_touch(mapping.path);
}

FUZZ_TARGET(names)
{
    AUTO_TEXT struct text name = {0};
    AUTO_TEXT struct text shown = {0};
    text_add_modified_utf8(&name, input.bytes, input.size);
    text_add_utf16(&name, input.bytes, input.size / 2);
    text_add_bytes(&name, input.bytes, input.size);
    text_add_printable(&shown, text_string(&name));
    text_add_json(&shown, text_string(&name));
    for (const char *next = text_string(&shown); *next;)
        FUZZ_CHECK(!is_control_codepoint(utf8_next(&next)));
}

FUZZ_TARGET(zip)
{
    const size_t limit = 1 << 16;
    AUTO_CLOSE int file = fuzz_file(input);
    AUTO_TEXT struct text content = {0};
    if (zip_read_entry(file, "a/B.java", limit, &content))
        FUZZ_CHECK(content.length <= limit);
}
