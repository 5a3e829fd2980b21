/* The rows as arrays, for the parser and the help. */
#pragma once

#include "cli/options/spec.h"

enum {
    MOST_OPTIONS = 96
};

extern const struct command_spec command_specs[COMMAND_COUNT];
extern const struct format_spec format_specs[FORMAT_COUNT];
extern const struct option_spec option_specs[MOST_OPTIONS + 1]; /* ends with a NULL name */

#define EACH_OPTION(spec)                                                                          \
    for (const struct option_spec *spec = option_specs; (spec)->name; (spec)++)

static inline bool has_command(unsigned commands, enum command command)
{
    return commands >> command & 1;
}
