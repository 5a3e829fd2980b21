/* What `dump`, `why` and `pack` share: from the command line to a report that is written. */
#pragma once

#include "base/writer.h"
#include "cli/options/options.h"
#include "dump/dump.h"

typedef void dump_report(struct writer *writer, const struct dump *dump,
                         const struct options *options);

/* Adds the options that the commands share to `wanted`, which has its selectors. */
bool take_dump(struct inspection *inspection, const struct options *options,
               struct dump_options wanted, struct dump_builder *builder, struct error *error);
/* Tells of selectors that matched nothing, and of libraries that were not read in full. */
void report_dump_gaps(const struct dump_builder *builder);

/* Takes the dump, and writes the report. Gives the exit status. */
int run_dump(const struct options *options, struct dump_options wanted, dump_report *report);
