#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/notice.h"
#include "base/size.h"
#include "cli/commands/commands.h"
#include "cli/io/output.h"
#include "cli/jvm/open.h"
#include "cli/jvm/run_dump.h"
#include "cli/options/formats.h"
#include "cli/options/parse.h"
#include "pack/make.h"

/* Long enough for every finding that needs watching, and short enough to end within a second. */
#define DEFAULT_WATCH_NS (500 * NS_PER_MS)

/* A warning about the dump holds for whoever reads the pack too. */
struct remarks {
    struct notice_handler former;
    remark_list list;
    struct arena arena;
};

static void keep_remark(void *context, const char *message)
{
    struct remarks *remarks = context;
    VEC_PUSH(&remarks->list, arena_string(&remarks->arena, message, strlen(message)));
    remarks->former.call(remarks->former.context, message);
}

static bool open_output(struct output *output, const char *path, const struct options *options,
                        struct error *error)
{
    if (same_file(path, options->core))
        return fail(error, ERROR_USAGE, "the pack would overwrite '%s'; name another with -o",
                    path);
    if (!output_open_private(output, path, error))
        return false;
    return !isatty(output->writer.descriptor) ||
           fail(error, ERROR_USAGE, "a pack is not text: give -o a file, or use a pipe");
}

static bool fill(struct inspection *inspection, const struct options *options,
                 const struct remarks *remarks, struct text *file, struct error *error)
{
    struct dump_builder builder = {0};
    struct dump_options wanted = pack_dump_options(options->minimal);
    AUTO_FREE struct selector *selectors =
        selectors_new(options->threads.items, options->threads.count, AS_GLOB);
    wanted.selectors = selectors;
    wanted.watch_ns = options->duration_ns ? options->duration_ns : DEFAULT_WATCH_NS;
    bool made = take_dump(inspection, options, wanted, &builder, error);
    if (made) {
        report_dump_gaps(&builder);
        if (options->threads.count)
            notice(
                "--thread leaves the other threads out of the pack, unless a finding names them");
        made = pack_make(&builder, options->minimal, &remarks->list, file, error);
    }
    dump_builder_free(&builder);
    return made;
}

static int finish(struct output *output)
{
    AUTO_FREE char *name = alloc_string(output->path ? output->path : "the pack");
    size_t size = output->writer.text.length;
    int status = output_finish(output);
    if (status == EXIT_WRITTEN)
        notice("wrote %s (%s); it holds stacks and objects, so it can hold secrets", name,
               size_in_words(size).text);
    return status;
}

int command_pack(const struct options *options)
{
    prefer_huge_pages();
    struct error error;
    struct output output = OUTPUT_CLOSED;
    struct remarks remarks = {0};
    warn_of_misleading_pack_name(options->output);
    remarks.former = notice_set_handler((struct notice_handler){keep_remark, &remarks});
    struct inspection *inspection =
        !options->output || open_output(&output, options->output, options, &error)
            ? open_inspection(options, &error)
            : NULL;
    AUTO_FREE char *usual_path =
        inspection ? alloc_printf("jpns-%d.pack", inspection->target->pid) : NULL;
    bool made = inspection &&
                (options->output || open_output(&output, usual_path, options, &error)) &&
                fill(inspection, options, &remarks, &output.writer.text, &error);
    notice_set_handler(remarks.former);
    inspection_close(inspection);
    VEC_FREE(&remarks.list);
    arena_free(&remarks.arena);
    if (made)
        return finish(&output);
    output_close(&output);
    notice("%s", error.message);
    return EXIT_FAILED;
}
