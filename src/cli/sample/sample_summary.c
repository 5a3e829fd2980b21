#include "cli/sample/sample_summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/notice.h"
#include "base/text.h"
#include "hotspot/vm.h"
#include "report/profile/caption.h"
#include "report/profile/class_table.h"
#include "stack/walker.h"

enum {
    SAMPLES_TO_JUDGE_COVERAGE = 50,
    HEAVIEST_ROWS = 3,
};

static const double poor_coverage = 0.85;
static const double many_cut_percent = 5;

static double seconds(uint64_t ns)
{
    return (double)ns / (double)NS_PER_SECOND;
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

void summary_show_progress(const struct sampling *sampling)
{
    const struct profile *profile = &sampling->profile;
    fprintf(stderr,
            "\rSampling %d: %.0f s, %" PRIu64 " samples, %" PRIu64 " lost. Ctrl-C ends it.\033[K",
            (int)sampling_newest(sampling)->inspection->target->pid, seconds(profile->duration_ns),
            profile->samples, profile->lost);
}

void summary_erase_progress(void)
{
    fputs("\r\033[K", stderr);
}

struct reason_count {
    const char *reason;
    uint64_t samples;
};

static int compare_reasons(const void *left, const void *right)
{
    const struct reason_count *a = left, *b = right;
    return (a->samples < b->samples) - (a->samples > b->samples);
}

static void print_incomplete(const struct profile *profile)
{
    VEC(struct reason_count) reasons = {0};
    uint64_t total = 0;
    VEC_EACH(&profile->stacks, stack) {
        if (!stack->incomplete_reason)
            continue;
        size_t i = 0;
        while (i < reasons.count && reasons.items[i].reason != stack->incomplete_reason)
            i++;
        if (i == reasons.count)
            VEC_PUSH(&reasons, {stack->incomplete_reason, 0});
        reasons.items[i].samples += stack->count;
        total += stack->count;
    }
    if (reasons.count)
        qsort(reasons.items, reasons.count, sizeof *reasons.items, compare_reasons);

    notice("%" PRIu64 " samples in %.1f s, %" PRIu64 " lost, %" PRIu64 " incomplete (%.2f%%)",
           profile->samples, seconds(profile->duration_ns), profile->lost, total,
           percent(total, profile->samples));
    VEC_EACH(&reasons, reason)
        notice("  %" PRIu64 " incomplete: %s", reason->samples, reason->reason);
    VEC_FREE(&reasons);
}

static void print_jvms(const struct profile *profile)
{
    for (size_t i = 0; profile->jvms.count > 1 && i < profile->jvms.count; i++) {
        uint64_t samples = 0;
        VEC_EACH(&profile->stacks, stack)
            samples += stack->jvm == profile->jvms.items[i] ? stack->count : 0;
        notice("  %" PRIu64 " in %s", samples, profile->jvms.items[i]->title);
    }
}

static void print_heaviest(const struct profile *profile)
{
    if (!mode_is_weighted(profile->jvm.mode))
        return;
    AUTO_TEXT struct text lines = {0};
    text_printf(&lines, "%s: ", mode_facts(profile->jvm.mode).caption);
    text_add_weight(&lines, profile->jvm.mode, profile->weight);
    class_table_add(&lines, "\n", profile, HEAVIEST_ROWS);
    text_add_char(&lines, '\0');
    char *rest;
    for (char *line = strtok_r(lines.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        notice("%s", line);
}

void summary_print(const struct profile *profile, uint64_t own_cpu_ns)
{
    print_heaviest(profile);
    print_incomplete(profile);
    print_jvms(profile);
    AUTO_TEXT struct text pause = {0};
    if (profile->longest_pause_ns)
        text_printf(&pause, "%.3f ms", (double)profile->longest_pause_ns / (double)NS_PER_MS);
    else
        text_add(&pause, "0 (no thread was stopped)");
    AUTO_TEXT struct text line = {0};
    caption_add_method(&line, &profile->jvm);
    notice("%s; longest pause %s; own CPU %.2f s (%.1f%% of a core)", text_string(&line),
           text_string(&pause), seconds(own_cpu_ns), percent(own_cpu_ns, profile->duration_ns));
    line.length = 0;
    if (caption_add_mode(&line, profile))
        notice("%s", text_string(&line));
    line.length = 0;
    if (caption_add_virtual(&line, profile))
        notice("%s", text_string(&line));
    line.length = 0;
    if (caption_add_pauses(&line, profile))
        notice("%s", text_string(&line));
}

static void advise_on_coverage(const struct profile *profile)
{
    uint64_t period_ns = profile_period_ns(profile);
    uint64_t covered_ns = (profile->samples + profile->lost) * period_ns;
    if (profile->target_cpu_ns < SAMPLES_TO_JUDGE_COVERAGE * period_ns) {
        if (!profile->samples)
            notice(
                "the JVM used too little CPU for a sample; -m wall shows where its threads wait");
    } else if ((double)covered_ns < poor_coverage * (double)profile->target_cpu_ns) {
        notice("the samples cover %.0f%% of the JVM's %.1f s of CPU time. %s",
               percent(covered_ns, profile->target_cpu_ns), seconds(profile->target_cpu_ns),
               profile->jvm.blind_to_kernel
                   ? "Time in the kernel needs root, or --engine ptrace; threads that run only "
                     "briefly need a higher --rate"
                   : "Threads that run only briefly need a higher --rate");
    }
}

/* These two ends come of walking a stack later than it was copied. */
static void advise_on_engine(const struct profile *profile)
{
    uint64_t cut = 0;
    VEC_EACH(&profile->stacks, stack) {
        const char *reason = stack->incomplete_reason;
        if (reason && (strcmp(reason, walk_end_reason(WALK_STACK_NOT_COPIED)) == 0 ||
                       strcmp(reason, walk_end_reason(WALK_CONTINUATION_CHANGED)) == 0))
            cut += stack->count;
    }
    if (strcmp(profile->jvm.engine, "perf") == 0 &&
        percent(cut, profile->samples) > many_cut_percent)
        notice(
            "perf events could not give %.0f%% of the stacks whole; --engine ptrace may do better",
            percent(cut, profile->samples));
}

static bool has_guessed_inlining(const struct stack_table *table)
{
    VEC_EACH(&table->frames, frame)
        if ((*frame)->approximate && (*frame)->kind == LOCATION_COMPILED)
            return true;
    return false;
}

void summary_print_advice(const struct sampling *sampling)
{
    const struct profile *profile = &sampling->profile;
    modules_report_gaps(sampling_newest(sampling)->inspection->modules);
    if (profile->jvm.mode == MODE_CPU && !sampling->options->threads.count)
        advise_on_coverage(profile);
    else if (profile->jvm.mode == MODE_CPU && !profile->samples)
        notice("those threads used too little CPU for a sample; -m wall shows where they wait");
    if (!mode_is_weighted(profile->jvm.mode))
        advise_on_engine(profile);
}

bool summary_advise_on_inlining(const struct sampling *sampling)
{
    bool may_guess = false;
    VEC_EACH(&sampling->jvms, jvm)
        may_guess |= jvm->inspection->vm && !jvm->inspection->vm->records_every_pc;
    if (!may_guess || !has_guessed_inlining(&sampling->table))
        return false;
    notice("the inlining and the line of the innermost compiled frame are approximate; to make "
           "them exact, start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
    return true;
}
