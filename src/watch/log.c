#include "watch/log.h"

#include <stdio.h>

#include "base/escape.h"
#include "watch/incident.h"

static void drop(void *context, const char *message)
{
    (void)context, (void)message;
}

struct notice_handler log_silence(void)
{
    return notice_set_handler((struct notice_handler){drop, NULL});
}

static void print(void *subject, const char *message)
{
    AUTO_TEXT struct text lead = {0};
    text_add_utc(&lead, clock_ns(CLOCK_REALTIME), false);
    if (subject) {
        text_add_char(&lead, ' ');
        text_add_printable(&lead, subject);
        text_add_char(&lead, ':');
    }
    fprintf(stderr, "jpns: %s %s\n", text_string(&lead), message);
}

void log_begin(const char *subject)
{
    notice_set_handler((struct notice_handler){print, (void *)subject});
}
