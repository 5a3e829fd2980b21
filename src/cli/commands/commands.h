/* One file a command. Each reports its own errors and returns the exit status. */
#pragma once

#include "cli/options/options.h"

#define COMMAND(id, name, ...) int command_##name(const struct options *options);
#include "cli/options/command_rows.h"
#undef COMMAND
