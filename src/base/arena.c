#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

enum {
    FIRST_BLOCK_SIZE = 2048,
    LARGEST_BLOCK_SIZE = 256 * 1024
};

struct arena_block {
    struct arena_block *older;
    uint8_t bytes[];
};

static void *reserve(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!arena->newest || size > arena->capacity - arena->used) {
        size_t capacity = arena->newest ? arena->capacity * 2 : FIRST_BLOCK_SIZE;
        if (capacity > LARGEST_BLOCK_SIZE)
            capacity = LARGEST_BLOCK_SIZE;
        if (capacity < size)
            capacity = size;
        struct arena_block *block = alloc_bytes(sizeof *block + capacity);
        block->older = arena->newest;
        *arena = (struct arena){.newest = block, .capacity = capacity};
    }
    void *memory = arena->newest->bytes + arena->used;
    arena->used += size;
    return memory;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(reserve(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = reserve(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(struct arena *arena, const char *data, size_t length)
{
    char *copy = reserve(arena, length + 1);
    if (length)
        memcpy(copy, data, length);
    copy[length] = '\0';
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    AUTO_TEXT struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    return arena_string(arena, text.data, text.length);
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}
