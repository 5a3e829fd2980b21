#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *require(void *memory)
{
    if (!memory) {
        fputs("jpns: out of memory\n", stderr);
        _exit(1);
    }
    return memory;
}

void *alloc_bytes(size_t size)
{
    return require(malloc(size ? size : 1));
}

void *alloc_zeroed(size_t count, size_t size)
{
    return require(calloc(count ? count : 1, size ? size : 1));
}

void *alloc_resized(void *old, size_t count, size_t size)
{
    return require(reallocarray(old, count ? count : 1, size ? size : 1));
}

char *alloc_string(const char *string)
{
    return require(strdup(string));
}

char *alloc_printf(const char *format, ...)
{
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return require(length < 0 ? NULL : string);
}
