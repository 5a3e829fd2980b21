#include "base/clock.h"
#include "cli/commands/commands.h"
#include "cli/io/output.h"
#include "cli/jvm/run_dump.h"
#include "report/dump/formats.h"

static void write_report(struct writer *writer, const struct dump *dump,
                         const struct options *options)
{
    if (options->format == FORMAT_JSON)
        write_dump_json(writer, dump, (struct dump_style){0});
    else
        write_why(writer, dump, use_color(options, writer->descriptor));
}

int command_why(const struct options *options)
{
    struct dump_options wanted = {.for_why = true,
                                  .unmounted_virtual = true,
                                  .watch_ns =
                                      options->duration_ns ? options->duration_ns : NS_PER_SECOND};
    return run_dump(options, wanted, write_report);
}
