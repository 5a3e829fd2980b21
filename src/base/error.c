#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"

bool fail(struct error *error, const char *format, ...)
{
    /* Formatted aside, so that the old message may be one of the arguments. */
    struct error fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
    return false;
}

bool fail_errno(struct error *error, const char *format, ...)
{
    int cause = errno;
    char action[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    fail(error, "%s: %s", action, strerror(cause));
    errno = cause;
    return false;
}

void notice(const char *format, ...)
{
    AUTO_TEXT struct text message = {0};
    AUTO_TEXT struct text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    text_add(&line, "jpns: ");
    text_add_printable(&line, text_string(&message));
    text_add_char(&line, '\n');
    fputs(text_string(&line), stderr);
}
