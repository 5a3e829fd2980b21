#pragma once

#include "base/text.h"
#include "cli/options/options.h"

/* Adds the command's formats as "a|b|c", with the default first. */
void text_add_formats(struct text *text, enum command command);
/* By --format, or else by the suffix of --output, or else the command's default. */
bool choose_formats(struct options *options, struct error *error);

/* For such as x.png and x.json.gz, which jpns writes all the same. `path` may be NULL. */
void warn_of_misleading_suffix(enum command command, enum format format, const char *path);
void warn_of_misleading_pack_name(const char *path);
