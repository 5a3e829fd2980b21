/* What `dump` and `why` share: from the command line to a report that is written. */
#pragma once

#include "base/writer.h"
#include "cli/options/options.h"
#include "dump/dump.h"

typedef void dump_report(struct writer *writer, const struct dump *dump,
                         const struct options *options);

/* Adds the options that both commands have to `wanted`. Gives the exit status. */
int run_dump(const struct options *options, struct dump_options wanted, dump_report *report);
