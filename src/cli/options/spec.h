/* The types of the three lists of rows. scripts/man_page.c reads them too, on the build machine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct error;

enum command {
#define COMMAND(id, ...) COMMAND_##id,
#include "cli/options/command_rows.h"
#undef COMMAND
    COMMAND_COUNT
};

/* A set of commands. */
enum {
#define COMMAND(id, ...) IN_##id = 1 << COMMAND_##id,
#include "cli/options/command_rows.h"
#undef COMMAND
    IN_ALL = (1 << COMMAND_COUNT) - 1
};

enum format {
#define FORMAT(id, ...) FORMAT_##id,
#include "cli/options/format_rows.h"
#undef FORMAT
    FORMAT_COUNT
};

enum {
    TAKES_PID = 1 << 0,
    TAKES_CORE = 1 << 1,
    TAKES_LAUNCH = 1 << 2, /* -- COMMAND */
    TAKES_FILES = 1 << 3,
};

struct command_spec {
    enum format format; /* the default */
    unsigned takes;
    const char *name;
    const char *usages[2];
    const char *summary;
    const char *details;
    const char *examples[3];
};

enum option_target {
    FOR_ANY_TARGET,
    FOR_LIVE,
    FOR_CORE,
};

struct option_spec {
    const char *name;
    char letter; /* or 0 */
    unsigned commands;
    /* NULL for a switch; a placeholder; or the choices, "a|b", in the order of their enum */
    const char *value;
    bool (*store)(void *field, const char *word, const char *choices, struct error *error);
    size_t offset;
    const char *help;
    enum option_target target;
    bool may_be_empty;
};

struct format_spec {
    const char *name;
    unsigned commands;
    const char *suffixes[3];
};
