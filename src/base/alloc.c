#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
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

void prefer_huge_pages(void)
{
#ifdef M_MMAP_THRESHOLD
    enum {
        HEAP_BYTES = 30 << 20,
        THRESHOLD_BYTES = 32 << 20 /* the most that glibc takes */
    };
    static void *volatile small_pages; /* kept, so that nothing is put in them */
    if (small_pages || !memory_has_room((size_t)8 * HEAP_BYTES))
        return;
    /* So the block comes from the top of the only heap, and stays there for all that follows. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, THRESHOLD_BYTES);
    mallopt(M_TRIM_THRESHOLD, THRESHOLD_BYTES);
    char *block = alloc_bytes(HEAP_BYTES);
    size_t unaligned = HUGE_PAGE_BYTES - (uintptr_t)block % HUGE_PAGE_BYTES;
    madvise(block + unaligned, HEAP_BYTES - HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    small_pages = realloc(block, unaligned);
#endif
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
