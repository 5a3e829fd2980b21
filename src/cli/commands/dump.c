#include "cli/commands/commands.h"
#include "cli/io/output.h"
#include "cli/jvm/run_dump.h"
#include "report/dump/formats.h"
#include "report/dump/heap_note.h"

static void write_report(struct writer *writer, const struct dump *dump,
                         const struct options *options)
{
    if (options->format == FORMAT_JSTACK)
        notice_heap_note(dump);
    struct dump_style style = {options->group, options->java_only,
                               .color = use_color(options, writer->descriptor)};
    if (options->format == FORMAT_JSON)
        write_dump_json(writer, dump, style);
    else if (options->format == FORMAT_JSTACK)
        write_dump_jstack(writer, dump);
    else
        write_dump_text(writer, dump, style);
}

int command_dump(const struct options *options)
{
    struct dump_options wanted = {.locals = options->locals,
                                  .unmounted_virtual = options->unmounted_virtual,
                                  .jstack_details = options->format == FORMAT_JSTACK};
    return run_dump(options, wanted, write_report);
}
