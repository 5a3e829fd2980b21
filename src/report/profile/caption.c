#include "report/profile/caption.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/unicode.h"

void caption_add_summary(struct text *text, const struct profile *profile)
{
    bool is_known = profile->jvm.rate > 0 || profile->duration_ns;
    text_printf(text, "%s%s%" PRIu64 " samples",
                is_known ? mode_facts(profile->jvm.mode).caption : "", is_known ? ", " : "",
                profile->samples);
    if (profile->jvm.rate > 0)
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
