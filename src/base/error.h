/* A fallible call returns false or NULL and describes the failure in its last argument. */
#pragma once

#include <stdbool.h>

struct error {
    /* Names the cause and what to do about it. No "jpns:" prefix, full stop or newline. */
    char message[1024];
};

/* Both return false, so that a caller can write `return fail(error, ...)`. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool fail_errno(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints "jpns: MESSAGE" on stderr, with control characters escaped. */
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));
