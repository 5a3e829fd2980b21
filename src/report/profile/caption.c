#include "report/profile/caption.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/size.h"
#include "base/unicode.h"

void text_add_weight(struct text *text, enum sample_mode mode, uint64_t weight)
{
    if (mode_facts(mode).unit == UNIT_BYTES)
        text_add(text, size_in_words(weight).text);
    else if (mode_facts(mode).unit == UNIT_NS)
        text_printf(text, "%.2f s", (double)weight / (double)NS_PER_SECOND);
    else
        text_printf(text, "%" PRIu64 " samples", weight);
}

void caption_add_method(struct text *text, const struct jvm_info *jvm)
{
    text_printf(text, "%s mode", mode_facts(jvm->mode).name);
    if (timer_rate(jvm) > 0)
        text_printf(text, " at %g Hz", jvm->rate);
    text_printf(text, " with %s%s", jvm->engine, jvm->approximate ? " (approximate)" : "");
}

bool caption_is_approximate(const struct profile *profile)
{
    VEC_EACH(&profile->jvms, jvm)
        if ((*jvm)->approximate)
            return true;
    return false;
}

static void add_measure(struct text *text, const struct profile *profile)
{
    enum sample_mode mode = profile->jvm.mode;
    text_printf(text, "%s%s%s, ", mode_facts(mode).caption,
                profile->detail.blames ? ", by what their holders did" : "",
                caption_is_approximate(profile) ? " (approximate)" : "");
    if (mode_is_weighted(mode)) {
        text_add_weight(text, mode, profile->weight);
        text_add(text, " in ");
    }
}

void caption_add_summary(struct text *text, const struct profile *profile)
{
    if (profile->jvm.rate > 0 || profile->duration_ns)
        add_measure(text, profile);
    text_printf(text, "%" PRIu64 " samples", profile->samples);
    if (timer_rate(&profile->jvm) > 0)
        text_printf(text, " at %g Hz", profile->jvm.rate);
    if (profile->duration_ns)
        text_printf(text, " over %.1f s", (double)profile->duration_ns / (double)NS_PER_SECOND);
    if (profile->jvms.count > 1)
        text_printf(text, ", in %zu JVMs", profile->jvms.count);
    if (profile->lost)
        text_printf(text, ", %" PRIu64 " lost", profile->lost);

    time_t started = (time_t)(profile->started_unix_ns / NS_PER_SECOND);
    struct tm local;
    char date[64];
    if (started && localtime_r(&started, &local) && strftime(date, sizeof date, "%F %T %Z", &local))
        text_printf(text, ", from %s", date);
}

static void add_pauses(struct text *text, const char *what, struct pause_total total)
{
    text_printf(text, "%.1f ms %s%s", (double)total.total_ns / (double)NS_PER_MS, what,
                total.count == 1 ? "" : "s");
    if (total.count > 1 && total.longest_ns)
        text_printf(text, " (longest %.1f ms)", (double)total.longest_ns / (double)NS_PER_MS);
}

bool caption_add_pauses(struct text *text, const struct profile *profile)
{
    char what[64];
    if (profile->jvm.blind_to_pauses && profile->jvm.engine)
        text_add(text,
                 "the JVM's own pauses are unknown, since it keeps no counters (-XX:-UsePerfData)");
    if (profile->jvm.blind_to_pauses || (!profile->safepoints.count && !profile->collections.count))
        return profile->jvm.blind_to_pauses && profile->jvm.engine;
    text_add(text, "the JVM spent ");
    snprintf(what, sizeof what, "at %" PRIu64 " safepoint", profile->safepoints.count);
    add_pauses(text, what, profile->safepoints);
    if (profile->collections.count) {
        text_add(text, ", with ");
        snprintf(what, sizeof what, "in %" PRIu64 " collection", profile->collections.count);
        add_pauses(text, what, profile->collections);
    }
    return true;
}

static void add_cost(struct text *text, const struct profile *profile)
{
    double scale = profile->duration_ns ? 100 / (double)profile->duration_ns : 0;
    text_printf(text, "breakpoints took about %.2f%% of a core from the JVM",
                scale * (double)profile->cost_ns);
    if (profile->paused_ns)
        text_printf(text,
                    "; to bound that they were off for %.0f%% of the time, and the weights "
                    "are scaled up to the JVM's own counts",
                    scale * (double)profile->paused_ns / (double)profile->jvms.count);
}

static void add_residency(struct text *text, const struct profile *profile)
{
    uint64_t touched[2] = {0}, resident[2] = {0};
    VEC_EACH(&profile->stacks, stack) {
        bool in_heap = stack->class_name && strcmp(stack->class_name, REGION_HEAP) == 0;
        touched[in_heap] += stack->weight;
        resident[in_heap] += resident_bytes(stack);
    }
    text_printf(text, "still resident: %s of %s of native memory, and %s of %s of the Java heap",
                size_in_words(resident[false]).text, size_in_words(touched[false]).text,
                size_in_words(resident[true]).text, size_in_words(touched[true]).text);
    if (profile->jvm.blind_to_kernel)
        text_add(text, "; pages that a system call touches first are left out, without root");
}

bool caption_add_mode(struct text *text, const struct profile *profile)
{
    if (!profile->jvm.engine || mode_facts(profile->jvm.mode).unit != UNIT_BYTES)
        return false;
    if (caption_is_approximate(profile))
        text_add(text, "each thread's allocated bytes are spread over its CPU samples, so the "
                       "stacks' shares are approximate and there are no classes");
    else if (profile->jvm.mode == MODE_ALLOC)
        add_cost(text, profile);
    else
        add_residency(text, profile);
    return true;
}

bool caption_add_virtual(struct text *text, const struct profile *profile)
{
    if (profile->virtual_passes)
        text_printf(text,
                    "unmounted virtual threads were read at %.3g Hz, and each reading counts until "
                    "the next",
                    profile_virtual_rate(profile));
    return profile->virtual_passes;
}

void text_add_markup(struct text *text, const char *string)
{
    AUTO_TEXT struct text printable = {0};
    text_add_printable(&printable, string);
    for (const char *cursor = text_string(&printable); *cursor;) {
        uint32_t codepoint = utf8_next(&cursor);
        if (codepoint == '<')
            text_add(text, "&lt;");
        else if (codepoint == '>')
            text_add(text, "&gt;");
        else if (codepoint == '&')
            text_add(text, "&amp;");
        else if (codepoint == 0xfffe || codepoint == 0xffff) /* not characters, to XML */
            text_printf(text, "\\u%04x", codepoint);
        else
            text_add_codepoint(text, codepoint);
    }
}
