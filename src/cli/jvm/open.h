/* From the command line's target to an inspection. */
#pragma once

#include "cli/options/options.h"
#include "stack/inspection.h"

/* Points into `options`. */
struct native_options native_options_for(const struct options *options);

/* Opens the pid, the core or the pack, and waits briefly for a JVM that is starting. Does not
 * freeze. */
struct inspection *open_inspection(const struct options *options, struct error *error);
