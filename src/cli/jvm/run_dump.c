#include "cli/jvm/run_dump.h"

#include "base/cleanup.h"
#include "base/notice.h"
#include "cli/io/output.h"
#include "cli/jvm/open.h"
#include "pack/recall.h"
#include "target/live/live.h"

void report_dump_gaps(const struct dump_builder *builder)
{
    /* Other threads may show all the same, and must not be taken for the one that was asked for. */
    const struct selector *selectors = builder->options.selectors;
    for (size_t i = 0; i < builder->options.selector_count; i++)
        if (!dump_has_match(&builder->dump, &selectors[i], true))
            notice("no thread matches --thread %s", selectors[i].text);
    modules_report_gaps(builder->inspection->modules);
}

static bool has_something_to_show(const struct dump_builder *builder, struct error *error)
{
    struct target *target = builder->inspection->target;
    size_t shown = 0;
    bool some_exited = false;
    const char *heap_unknown = NULL;
    VEC_EACH(&builder->dump.threads, thread) {
        shown += thread->selected && !thread->exited;
        some_exited |= thread->exited;
        heap_unknown = heap_unknown ? heap_unknown : thread->thread.heap_unknown;
    }
    if (some_exited && target->live && !live_is_alive(target)) {
        if (!shown)
            return fail(error, ERROR_ENDED, "process %d ended before its threads could be read",
                        target->pid);
        notice("process %d ended during the dump; some threads are missing", target->pid);
    }
    if (!shown && heap_unknown && builder->options.selector_count)
        return fail(error, ERROR_NOT_FOUND,
                    "no thread matches --thread, but Java's names are unknown because %s; run "
                    "without it to see the kernel's names and ids",
                    heap_unknown);
    return shown || !builder->options.selector_count ||
           fail(error, ERROR_NOT_FOUND,
                "no thread matches --thread; run without it to see their names and ids");
}

bool take_dump(struct inspection *inspection, const struct options *options,
               struct dump_options wanted, struct dump_builder *builder, struct error *error)
{
    wanted.selector_count = options->threads.count;
    wanted.may_stop = !options->never_stop;
    wanted.freeze = options->freeze;
    return dump_take_or_recall(inspection, &wanted, builder, error) &&
           has_something_to_show(builder, error);
}

int run_dump(const struct options *options, struct dump_options wanted, dump_report *report)
{
    prefer_huge_pages();
    struct output output;
    if (!output_begin(&output, options->output))
        return EXIT_FAILED;
    struct error error;
    /* Left to the end of the process, which comes next: freeing it takes a tenth of a short run. */
    static struct dump_builder builder;
    static struct inspection *inspection;
    /* Only a fuzzer comes here twice. */
    dump_builder_free(&builder);
    builder = (struct dump_builder){0};
    inspection_close(inspection);
    AUTO_FREE struct selector *selectors =
        selectors_new(options->threads.items, options->threads.count, AS_GLOB);
    wanted.selectors = selectors;
    int status = EXIT_FAILED;
    inspection = open_inspection(options, &error);
    if (inspection && take_dump(inspection, options, wanted, &builder, &error)) {
        report(&output.writer, &builder.dump, options);
        status = output_finish(&output);
        const struct finding *first = builder.dump.findings.items;
        if (status == EXIT_WRITTEN && options->check && first && first->is_problem)
            status = EXIT_PROBLEM;
        report_dump_gaps(&builder);
    } else {
        output_close(&output);
        notice("%s", error.message);
    }
    return status;
}
