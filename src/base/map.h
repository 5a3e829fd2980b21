/* A hash table from 64-bit keys to non-null pointers. A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    void *value;
};

struct map {
    struct map_entry *entries;
    size_t capacity; /* zero or a power of two */
    size_t count;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
    return (size_t)(key * 0x9e3779b97f4a7c15 >> 32) & (map->capacity - 1);
}

static inline void *map_get(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    for (size_t i = map_home(map, key);; i = (i + 1) & (map->capacity - 1)) {
        const struct map_entry *entry = &map->entries[i];
        if (entry->key == key || !entry->value)
            return entry->value;
    }
}

/* Replaces any value that the key had. */
void map_put(struct map *map, uint64_t key, void *value);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

/* The map must not change during the loop. */
#define MAP_EACH(map, entry)                                                                       \
    for (struct map_entry *entry = (map)->entries;                                                 \
         (entry) && (entry) < (map)->entries + (map)->capacity; (entry)++)                         \
        if ((entry)->value)
