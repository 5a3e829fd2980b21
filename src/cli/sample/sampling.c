#include "cli/sample/sampling.h"

#include <malloc.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/notice.h"
#include "cli/jvm/open.h"
#include "target/proc/procfs.h"
#include "vitals/java_command.h"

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

void sampling_keep_only_totals(struct sampling *sampling)
{
    sampling->profile.table = &sampling->totals;
}

static void take_event(void *context, const struct event *event)
{
    struct sampling *sampling = context;
    if (sampling->recording.add)
        sampling->recording.add(sampling->recording.context, event);
    if (sampling->profile.table != &sampling->totals) {
        profile_add(&sampling->profile, event);
        return;
    }
    struct event bare = *event;
    struct stack_trace stack = {0};
    if (event->stack)
        stack.incomplete_reason =
            stack_table_string(&sampling->totals, event->stack->incomplete_reason);
    bare.jvm = stack_table_jvm(&sampling->totals, event->jvm);
    bare.thread = &(struct event_thread){.name = ""};
    bare.stack = &stack;
    bare.class_name = stack_table_string(&sampling->totals,
                                         event->jvm->mode == MODE_RSS ? event->class_name : NULL);
    bare.holder = NULL;
    bare.holder_stack = &stack;
    profile_add(&sampling->profile, &bare);
}

static void close_jvm(struct adopted_jvm *jvm)
{
    sampler_stop(jvm->sampler);
    inspection_close(jvm->inspection);
    free(jvm->title);
}

void sampling_adopt(struct sampling *sampling, struct inspection *inspection)
{
    size_t kept = 0;
    VEC_EACH(&sampling->jvms, jvm) {
        if (jvm->sampler)
            sampling->jvms.items[kept++] = *jvm;
        else
            close_jvm(jvm);
    }
    sampling->jvms.count = kept;
    VEC_PUSH(&sampling->jvms, {.inspection = inspection, .title = title_of(inspection)});
}

bool sampling_start(struct sampling *sampling, enum sample_mode mode, struct error *error)
{
    const struct options *options = sampling->options;
    struct adopted_jvm *jvm = sampling_newest(sampling);
    struct sampler_options chosen = {
        .rate = options->rate,
        .mode = mode,
        .may_use_perf = options->engine != ENGINE_PTRACE,
        .must_use_perf = options->engine == ENGINE_PERF,
        .may_stop = !options->never_stop,
        .unmounted_virtual = options->unmounted_virtual,
        .wants_holders = options->blame || sampling->recording.add,
        .at_once = options->launch != NULL,
        .selectors = options->threads.items,
        .selector_count = options->threads.count,
        .title = jvm->title,
        .table = &sampling->table,
        .sink = {take_event, sampling},
    };
    jvm->sampler = sampler_start(jvm->inspection, &chosen, error);
    return jvm->sampler != NULL;
}

size_t sampling_active(const struct sampling *sampling)
{
    size_t active = 0;
    VEC_EACH(&sampling->jvms, jvm)
        active += jvm->sampler != NULL;
    return active;
}

bool sampling_follows(const struct sampling *sampling, pid_t pid)
{
    VEC_EACH(&sampling->jvms, jvm)
        if (jvm->sampler && jvm->inspection->target->pid == pid)
            return true;
    return false;
}

uint64_t sampling_deadline(const struct sampling *sampling)
{
    uint64_t deadline = UINT64_MAX;
    VEC_EACH(&sampling->jvms, jvm)
        if (jvm->sampler)
            deadline = MIN(deadline, sampler_deadline(jvm->sampler));
    return deadline;
}

static void stop_jvm(struct sampling *sampling, struct adopted_jvm *jvm)
{
    sampler_end_at(jvm->sampler, monotonic_ns());
    sampler_settle(jvm->sampler);
    sampling->matched |= sampler_has_matched(jvm->sampler);
    sampler_stop(jvm->sampler);
    jvm->sampler = NULL;
}

pid_t sampling_step(struct sampling *sampling)
{
    VEC_EACH(&sampling->jvms, jvm) {
        if (jvm->sampler && !sampler_step(jvm->sampler)) {
            stop_jvm(sampling, jvm);
            return jvm->inspection->target->pid;
        }
    }
    return 0;
}

void sampling_report_rests(struct sampling *sampling)
{
    VEC_EACH(&sampling->jvms, jvm)
        if (jvm->sampler)
            sampler_report_rests(jvm->sampler);
}

void sampling_settle(struct sampling *sampling)
{
    VEC_EACH(&sampling->jvms, jvm)
        if (jvm->sampler)
            sampler_settle(jvm->sampler);
}

void sampling_stop(struct sampling *sampling)
{
    VEC_EACH(&sampling->jvms, jvm)
        if (jvm->sampler)
            stop_jvm(sampling, jvm);
}

void sampling_report_fallback(struct sampling *sampling)
{
    if (sampling->reported_fallback)
        return;
    const char *reason = sampler_fallback_reason(sampling_newest(sampling)->sampler);
    sampling->reported_fallback = reason != NULL;
    if (reason && sampling->profile.jvm.approximate)
        notice("%s. Falling back to CPU samples%s, so the profile is approximate", reason,
               strcmp(sampling->profile.jvm.engine, "ptrace") == 0
                   ? " by ptrace, which stops running threads briefly"
                   : "");
    else if (reason)
        notice("%s. %s", reason,
               sampling->options->never_stop
                   ? "With --never-stop, running threads will have no stack"
                   : "Falling back to ptrace, which stops running threads briefly");
}

/* If the JVM cannot be opened again, the old inspection serves on. */
static void renew_inspection(const struct sampling *sampling, struct adopted_jvm *jvm)
{
    struct options same_jvm = *sampling->options;
    same_jvm.pid = jvm->inspection->target->pid;
    struct error ignored;
    struct inspection *fresh = open_inspection(&same_jvm, &ignored);
    if (fresh) {
        sampler_use_inspection(jvm->sampler, fresh);
        inspection_close(jvm->inspection);
        jvm->inspection = fresh;
    }
}

void sampling_forget_stacks(struct sampling *sampling)
{
    VEC_EACH(&sampling->jvms, jvm)
        if (jvm->sampler && sampler_inspection_is_bloated(jvm->sampler))
            renew_inspection(sampling, jvm);
    stack_table_clear(&sampling->table);
    VEC_EACH(&sampling->jvms, jvm)
        if (jvm->sampler)
            sampler_forget_stacks(jvm->sampler);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void sampling_begin_again(struct sampling *sampling)
{
    profile_clear(&sampling->profile);
    stack_table_clear(&sampling->totals);
    sampling_forget_stacks(sampling);
}

void sampling_free(struct sampling *sampling)
{
    VEC_EACH(&sampling->jvms, jvm)
        close_jvm(jvm);
    VEC_FREE(&sampling->jvms);
    profile_clear(&sampling->profile);
    stack_table_clear(&sampling->table);
    stack_table_clear(&sampling->totals);
}
