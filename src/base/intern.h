/* One stored copy of each distinct byte sequence, so that equal ones share an address. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/map.h"

/* A zeroed pool is empty. */
struct intern_pool {
    struct map by_hash;
    struct arena arena;
};

/* The copy is 8-byte aligned and followed by a NUL. Zero any padding in `data` first. */
const void *intern_bytes(struct intern_pool *pool, const void *data, size_t size);
const char *intern_string(struct intern_pool *pool, const char *string);
/* Copies are numbered 0, 1, 2... in the order that they were first seen. */
uint32_t intern_number(const void *copy);
size_t intern_size(const void *copy);
size_t intern_count(const struct intern_pool *pool);
void intern_free(struct intern_pool *pool);
