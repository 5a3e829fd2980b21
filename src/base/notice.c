#include "base/notice.h"

#include <stdio.h>

#include "base/escape.h"

static void print_on_stderr(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "jpns: %s\n", message);
}

static struct notice_handler current = {.call = print_on_stderr};

void notice(const char *format, ...)
{
    AUTO_TEXT struct text message = {0};
    AUTO_TEXT struct text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    text_add_printable(&line, text_string(&message));
    current.call(current.context, text_string(&line));
}

struct notice_handler notice_set_handler(struct notice_handler handler)
{
    struct notice_handler former = current;
    current = handler;
    return former;
}
