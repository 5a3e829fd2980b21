/* One file a command. Each reports its own errors and returns the exit status. */
#pragma once

#include "cli/options/options.h"

int command_list(const struct options *options);
int command_dump(const struct options *options);
int command_sample(const struct options *options);
int command_top(const struct options *options);
int command_repl(const struct options *options);
