#pragma once

#include "base/text.h"
#include "cli/options/options.h"

/* What --help prints: one command's help if the user named one, or else the whole program's. */
void text_add_help(struct text *text, const struct options *options);
