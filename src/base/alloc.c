#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *require(void *memory)
{
    if (!memory) {
        fputs("jpns: " OUT_OF_MEMORY "\n", stderr);
        _exit(1);
    }
    return memory;
}

bool memory_has_room(size_t size)
{
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, size) == 0;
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
