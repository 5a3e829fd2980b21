#pragma once

#include "cli/options/options.h"

/* A failure is a wrong command line. Call options_free either way. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_free(struct options *options);
