#include "base/intern.h"

#include <string.h>

#include "base/hash.h"

struct interned {
    uint32_t size;
    uint32_t number;
    uint8_t bytes[];
};

const void *intern_bytes(struct intern_pool *pool, const void *data, size_t size)
{
    struct interned *copy;
    uint64_t key = hash_bytes(data, size);
    for (; (copy = map_get(&pool->by_hash, key)); key++)
        if (copy->size == size && (!size || memcmp(copy->bytes, data, size) == 0))
            return copy->bytes;
    copy = arena_alloc(&pool->arena, sizeof *copy + size + 1);
    copy->size = (uint32_t)size;
    copy->number = (uint32_t)intern_count(pool);
    if (size)
        memcpy(copy->bytes, data, size);
    map_put(&pool->by_hash, key, copy);
    return copy->bytes;
}

const char *intern_string(struct intern_pool *pool, const char *string)
{
    return intern_bytes(pool, string, strlen(string));
}

uint32_t intern_number(const void *copy)
{
    return ((const struct interned *)copy - 1)->number;
}

size_t intern_size(const void *copy)
{
    return ((const struct interned *)copy - 1)->size;
}

size_t intern_count(const struct intern_pool *pool)
{
    return pool->by_hash.count;
}

void intern_free(struct intern_pool *pool)
{
    map_free(&pool->by_hash);
    arena_free(&pool->arena);
}
