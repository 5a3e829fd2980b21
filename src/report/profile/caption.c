#include "report/profile/caption.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/unicode.h"

void caption_add_summary(struct text *text, const struct profile *profile)
{
    text_printf(text, "%s, %" PRIu64 " samples at %g Hz over %.1f s",
                mode_facts(profile->jvm.mode).caption, profile->samples, profile->jvm.rate,
                (double)profile->duration_ns / (double)NS_PER_SECOND);
    if (profile->jvms.count > 1)
        text_printf(text, ", in %zu JVMs", profile->jvms.count);
    if (profile->lost)
        text_printf(text, ", %" PRIu64 " lost", profile->lost);

    time_t started = (time_t)(profile->started_unix_ns / NS_PER_SECOND);
    struct tm local;
    char date[64];
    if (localtime_r(&started, &local) && strftime(date, sizeof date, "%F %T %Z", &local))
        text_printf(text, ", from %s", date);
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
