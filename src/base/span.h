/* Untrusted bytes with their bounds. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"

/* `bytes` is NULL where there are none. */
struct span {
    const uint8_t *bytes;
    size_t size;
};

/* No bytes unless the whole part lies inside. */
static inline struct span span_part(struct span whole, uint64_t offset, uint64_t size)
{
    if (!whole.bytes || offset > whole.size || size > whole.size - offset)
        return (struct span){0};
    return (struct span){whole.bytes + offset, size};
}

static inline struct span span_from(struct span whole, uint64_t offset)
{
    return span_part(whole, offset, whole.size - offset);
}

static inline bool span_copy(struct span whole, uint64_t offset, void *buffer, size_t size)
{
    struct span part = span_part(whole, offset, size);
    if (part.bytes)
        memcpy(buffer, part.bytes, size);
    return part.bytes != NULL;
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.bytes && b.bytes && a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

/* The string at `offset` without its NUL. No bytes unless it ends within `limit`. */
static inline struct span span_string(struct span whole, uint64_t offset, size_t limit)
{
    struct span rest = span_from(whole, offset);
    const uint8_t *end =
        rest.bytes ? memchr(rest.bytes, '\0', rest.size < limit ? rest.size : limit) : NULL;
    return end ? (struct span){rest.bytes, (size_t)(end - rest.bytes)} : (struct span){0};
}

static inline bool span_has_string(struct span whole, uint64_t offset, const char *string)
{
    size_t size = strlen(string) + 1;
    return span_equal(span_part(whole, offset, size), (struct span){(const uint8_t *)string, size});
}
