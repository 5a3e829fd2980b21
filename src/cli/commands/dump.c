#include "dump/dump.h"
#include "base/notice.h"
#include "cli/commands/commands.h"
#include "cli/io/output.h"
#include "cli/jvm/open.h"
#include "report/dump/formats.h"
#include "target/live/live.h"

static bool take(struct inspection *inspection, const struct options *options,
                 struct dump_builder *builder, struct error *error)
{
    struct target *target = inspection->target;
    bool freezes = options->freeze && target->live;
    struct dump_options wanted = {.selectors = options->threads.items,
                                  .selector_count = options->threads.count,
                                  .locals = options->locals,
                                  .may_stop = !options->never_stop,
                                  .unmounted_virtual = options->unmounted_virtual,
                                  .jstack_details = options->format == FORMAT_JSTACK,
                                  .thaw = freezes ? live_thaw : NULL};
    if (freezes && !live_freeze(target, error))
        return false;
    size_t missed = freezes ? live_freeze_missed(target) : 0;
    bool taken = dump_take(inspection, &wanted, builder, error);
    if (missed)
        notice("%zu %s not stop, and may be from another instant", missed,
               missed == 1 ? "thread would" : "threads would");
    return taken;
}

/* Other threads may show all the same, and must not be taken for the one that was asked for. */
static void report_unmatched_selectors(const struct dump *dump, const struct options *options)
{
    VEC_EACH(&options->threads, selector)
        if (!dump_has_match(dump, *selector, true))
            notice("no thread matches --thread %s", *selector);
}

static bool has_something_to_show(const struct dump_builder *builder, struct error *error)
{
    struct target *target = builder->inspection->target;
    size_t shown = 0;
    bool some_exited = false;
    VEC_EACH(&builder->dump.threads, thread) {
        shown += thread->selected && !thread->exited;
        some_exited |= thread->exited;
    }
    if (some_exited && target->live && !live_is_alive(target)) {
        if (!shown)
            return fail(error, ERROR_ENDED, "process %d ended before its threads could be read",
                        target->pid);
        notice("process %d ended during the dump; some threads are missing", target->pid);
    }
    return shown || !builder->options.selector_count ||
           fail(error, ERROR_NOT_FOUND,
                "no thread matches --thread; run without it to see their names and ids");
}

static void write_report(struct output *output, const struct dump *dump,
                         const struct options *options)
{
    struct writer *writer = &output->writer;
    if (options->format == FORMAT_JSON)
        write_dump_json(writer, dump, options->group);
    else if (options->format == FORMAT_JSTACK)
        write_dump_jstack(writer, dump);
    else
        write_dump_text(writer, dump, options->group, use_color(options, writer->descriptor));
}

int command_dump(const struct options *options)
{
    struct output output;
    if (!output_begin(&output, options->output))
        return EXIT_FAILED;
    struct error error;
    struct dump_builder builder = {0};
    int status = EXIT_FAILED;
    struct inspection *inspection = open_inspection(options, &error);
    if (inspection && take(inspection, options, &builder, &error) &&
        has_something_to_show(&builder, &error)) {
        write_report(&output, &builder.dump, options);
        status = output_finish(&output);
        report_unmatched_selectors(&builder.dump, options);
        modules_report_gaps(inspection->modules);
    } else {
        output_close(&output);
        notice("%s", error.message);
    }
    dump_builder_free(&builder);
    inspection_close(inspection);
    return status;
}
