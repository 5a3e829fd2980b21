#include "report/heap.h"
#include "base/notice.h"
#include "cli/commands/commands.h"
#include "cli/io/output.h"
#include "cli/jvm/open.h"
#include "heap/survey.h"
#include "pack/pack.h"
#include "target/live/live.h"

static bool take(struct inspection *inspection, const struct options *options,
                 struct heap_survey *survey, struct error *error)
{
    struct target *target = inspection->target;
    if (!target_has_heap(target, error))
        return false;
    if (!inspection->vm)
        return fail(error, ERROR_UNSUPPORTED,
                    "the heap cannot be found without the JVM's description of itself");
    return heap_survey_take(inspection->vm, inspection_info(inspection), options->freeze, survey,
                            error) &&
           (!target->live || live_is_alive(target) ||
            fail(error, ERROR_ENDED, "process %d ended while its heap was read", target->pid));
}

int command_heap(const struct options *options)
{
    struct output output;
    if (!output_begin(&output, options->output))
        return EXIT_FAILED;
    struct error error;
    struct heap_survey survey = {0};
    int status = EXIT_FAILED;
    struct inspection *inspection = open_inspection(options, &error);
    if (inspection && take(inspection, options, &survey, &error)) {
        struct writer *writer = &output.writer;
        if (options->format == FORMAT_JSON)
            text_add_heap_survey_json(&writer->text, &survey);
        else
            text_add_heap_survey(&writer->text, &survey, CLASSES_ON_A_SCREEN,
                                 use_color(options, writer->descriptor));
        status = output_finish(&output);
    } else {
        output_close(&output);
        notice("%s", error.message);
    }
    heap_survey_free(&survey);
    inspection_close(inspection);
    return status;
}
