/* A fallible call returns false or NULL and describes the failure in its last argument. */
#pragma once

#include <stdbool.h>

enum error_code {
    ERROR_NONE,
    ERROR_SYSTEM,      /* a system call failed for a cause that has no code of its own */
    ERROR_USAGE,       /* the user's words are wrong */
    ERROR_NOT_FOUND,   /* what was asked for is not there, or cannot be read */
    ERROR_PERMISSION,  /* more privilege would mend it */
    ERROR_LIMIT,       /* memory, descriptors, processes or disk space ran out */
    ERROR_UNSUPPORTED, /* by this kernel, CPU or build */
    ERROR_DAMAGED,     /* a file is cut short, or is not what it should be */
    ERROR_NOT_HOTSPOT,
    ERROR_STARTING, /* the JVM is worth another try in a moment */
    ERROR_ENDED,    /* the process or the thread has gone */
};

struct error {
    enum error_code code;
    /* Names the cause and what to do about it. No "jpns:" prefix, full stop or newline. */
    char message[1024];
};

/* Both return false, so that a caller can write `return fail(error, ...)`. */
bool fail(struct error *error, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Takes the code and the end of the message from errno, which it leaves as it is. */
bool fail_errno(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

enum error_code error_code_of(int errno_value);
