#include "cli/options/table.h"

#include "cli/options/values.h"

const struct command_spec command_specs[] = {
#define COMMAND(id, word, targets, ...) {.takes = (targets), #word, __VA_ARGS__},
#include "cli/options/command_rows.h"
};

const struct format_spec format_specs[] = {
#define FORMAT(id, name, commands, writer, ...) {#name, commands, {__VA_ARGS__}},
#include "cli/options/format_rows.h"
};

/* A field of the wrong type for its kind does not compile. */
#define STORE(kind, field)                                                                         \
    .store = store_##kind, .offset = _Generic((struct options){0}.field, kind##_field              \
                                              : offsetof(struct options, field))

const struct option_spec option_specs[] = {
#include "cli/options/option_rows.h"
};
