/* The one description of the command line. The parser and --help both read it. */
#pragma once

#include "base/text.h"
#include "cli/options/options.h"

enum {
    COMMAND_COUNT = COMMAND_REPL + 1,
};

struct command_spec {
    const char *name;
    const char *usages[2];
    const char *summary;
    const char *examples[3];
};

enum option_id {
    OPTION_THREAD,
    OPTION_OUTPUT,
    OPTION_FORMAT,
    OPTION_GROUP,
    OPTION_LOCALS,
    OPTION_VIRTUAL,
    OPTION_FREEZE,
    OPTION_DURATION,
    OPTION_RATE,
    OPTION_MODE,
    OPTION_ENGINE,
    OPTION_THREADS,
    OPTION_LINES,
    OPTION_OFFSETS,
    OPTION_LOOP,
    OPTION_COMMAND,
    OPTION_NEVER_STOP,
    OPTION_SYSROOT,
    OPTION_JAVA_HOME,
    OPTION_DEBUGINFO,
    OPTION_DEBUG_DIR,
    OPTION_UNWINDER,
    OPTION_COLOR,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
};

enum option_target {
    FOR_ANY_TARGET,
    FOR_LIVE,
    FOR_CORE,
};

struct option_spec {
    const char *name;
    char letter;       /* or 0 */
    unsigned commands; /* one bit for each enum command */
    /* NULL for a switch; a placeholder; or the choices, "a|b", in the order of their enum */
    const char *value;
    const char *help;
    enum option_target target;
};

struct format_spec {
    const char *name;
    enum format format;
    enum command command;
    const char *suffixes[3];
};

extern const struct command_spec command_specs[COMMAND_COUNT];
extern const struct option_spec option_specs[OPTION_COUNT];
/* A command's first format is its default. Ends with a NULL name. */
extern const struct format_spec format_specs[];

static inline bool option_fits(const struct option_spec *spec, enum command command)
{
    return spec->commands >> command & 1;
}

/* Adds the command's formats as "a|b|c". */
void text_add_formats(struct text *text, enum command command);
