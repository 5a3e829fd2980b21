#include "cli/sample/sampling.h"

#include <malloc.h>

#include "base/cleanup.h"
#include "base/notice.h"
#include "cli/jvm/java_command.h"
#include "cli/jvm/open.h"
#include "target/proc/procfs.h"

enum {
    COMMAND_LINE_LIMIT = 1 << 20
};

static char *title_of(const struct inspection *inspection)
{
    pid_t pid = inspection->target->pid;
    AUTO_CLOSE int process = procfs_open_process(pid);
    AUTO_TEXT struct text command_line = {0};
    procfs_read_all(process, "cmdline", &command_line, COMMAND_LINE_LIMIT);

    AUTO_TEXT struct text title = {0};
    text_add_main_class(&title, text_string(&command_line), command_line.length, NULL);
    text_printf(&title, ", pid %d", (int)pid);
    if (inspection->java_version)
        text_printf(&title, ", JDK %s", inspection->java_version);
    return alloc_string(text_string(&title));
}

void sampling_init(struct sampling *sampling, const struct options *options,
                   struct profile_detail detail)
{
    *sampling = (struct sampling){
        .options = options,
        .table.keeps_addresses = detail.by_offset,
        .profile = {.table = &sampling->table, .detail = detail},
    };
}

static void take_event(void *context, const struct event *event)
{
    struct sampling *sampling = context;
    profile_add(&sampling->profile, event);
}

void sampling_adopt(struct sampling *sampling, struct inspection *inspection)
{
    inspection_close(sampling->inspection);
    sampling->inspection = inspection;
    free(sampling->title);
    sampling->title = title_of(inspection);
}

bool sampling_start(struct sampling *sampling, enum sample_mode mode, struct error *error)
{
    const struct options *options = sampling->options;
    struct sampler_options chosen = {
        .rate = options->rate,
        .mode = mode,
        .may_use_perf = options->engine != ENGINE_PTRACE,
        .must_use_perf = options->engine == ENGINE_PERF,
        .may_stop = !options->never_stop,
        .at_once = options->launch != NULL,
        .selectors = options->threads.items,
        .selector_count = options->threads.count,
        .title = sampling->title,
        .table = &sampling->table,
        .sink = {take_event, sampling},
    };
    sampling->sampler = sampler_start(sampling->inspection, &chosen, error);
    return sampling->sampler != NULL;
}

void sampling_stop(struct sampling *sampling)
{
    if (sampling->sampler)
        sampler_settle(sampling->sampler);
    sampler_stop(sampling->sampler);
    sampling->sampler = NULL;
}

void sampling_report_fallback(const struct sampling *sampling)
{
    const char *reason = sampler_fallback_reason(sampling->sampler);
    if (reason)
        notice("%s. %s", reason,
               sampling->options->never_stop
                   ? "With --never-stop, running threads will have no stack"
                   : "Falling back to ptrace, which stops running threads briefly");
}

/* If the JVM cannot be opened again, the old inspection serves on. */
static void renew_inspection(struct sampling *sampling)
{
    struct options same_jvm = *sampling->options;
    same_jvm.pid = sampling->inspection->target->pid;
    struct error ignored;
    struct inspection *fresh = open_inspection(&same_jvm, &ignored);
    if (fresh) {
        sampler_use_inspection(sampling->sampler, fresh);
        inspection_close(sampling->inspection);
        sampling->inspection = fresh;
    }
}

void sampling_begin_again(struct sampling *sampling)
{
    if (sampling->sampler && sampler_inspection_is_bloated(sampling->sampler))
        renew_inspection(sampling);
    profile_clear(&sampling->profile);
    stack_table_clear(&sampling->table);
    if (sampling->sampler)
        sampler_forget_stacks(sampling->sampler);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void sampling_free(struct sampling *sampling)
{
    sampler_stop(sampling->sampler);
    profile_clear(&sampling->profile);
    stack_table_clear(&sampling->table);
    inspection_close(sampling->inspection);
    free(sampling->title);
}
