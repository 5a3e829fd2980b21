/* Growable arrays. A zeroed one is empty. The macros evaluate `vec` more than once. */
#pragma once

#include <stdlib.h>

#include "base/alloc.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

static inline void *vec_with_room(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (__builtin_expect(items && wanted <= *capacity, 1))
        return items;
    *capacity = wanted > *capacity * 2 + 8 ? wanted : *capacity * 2 + 8;
    return alloc_resized(items, *capacity, item_size);
}

#define VEC_RESERVE(vec, wanted)                                                                   \
    ((vec)->items = vec_with_room((vec)->items, &(vec)->capacity, (wanted),                        \
                                  sizeof(__typeof__(*(vec)->items))))

/* Adds one uninitialised item and gives its address. */
#define VEC_ADD(vec) (VEC_RESERVE(vec, (vec)->count + 1), &(vec)->items[(vec)->count++])

#define VEC_PUSH(vec, ...)                                                                         \
    do {                                                                                           \
        __typeof__(*(vec)->items) pushed_item = __VA_ARGS__;                                       \
        *VEC_ADD(vec) = pushed_item;                                                               \
    } while (0)

#define VEC_EACH(vec, item)                                                                        \
    for (__typeof__(&*(vec)->items) item = (vec)->items;                                           \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)
