#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail(struct error *error, enum error_code code, const char *format, ...)
{
    /* Formatted aside, so that the old message may be one of the arguments. */
    struct error fresh;
    fresh.code = code;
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
    fail(error, error_code_of(cause), "%s: %s", action, strerror(cause));
    errno = cause;
    return false;
}

enum error_code error_code_of(int errno_value)
{
    switch (errno_value) {
    case ENOENT:
        return ERROR_NOT_FOUND;
    case EACCES:
    case EPERM:
        return ERROR_PERMISSION;
    case EAGAIN:
    case EDQUOT:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
    case ENOSPC:
        return ERROR_LIMIT;
    case ENOSYS:
    case EOPNOTSUPP:
        return ERROR_UNSUPPORTED;
    case ESRCH:
        return ERROR_ENDED;
    default:
        return ERROR_SYSTEM;
    }
}
