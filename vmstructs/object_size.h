/* The sizes of objects, from their classes' layout helpers. Only object_bytes aligns them. */
#pragma once

#include <stdint.h>

/* The helper is positive, and its lowest bit is a flag. */
static inline uint32_t instance_bytes(int32_t helper)
{
    return (uint32_t)helper & ~UINT32_C(7);
}

/* The helper is negative. 0 for a length that no array has. */
static inline uint64_t array_bytes(int32_t helper, uint32_t length)
{
    uint32_t header = (uint32_t)helper >> 16 & 0xff;
    return length > INT32_MAX ? 0 : header + ((uint64_t)length << ((uint32_t)helper & 0x1f));
}

static inline uint64_t aligned_bytes(uint64_t bytes, uint64_t alignment)
{
    return (bytes + alignment - 1) & -alignment;
}

/* Of an array of that length, or of an instance that is neither a mirror nor a stack chunk. */
static inline uint64_t object_bytes(int32_t helper, uint32_t length, uint64_t alignment)
{
    return aligned_bytes(helper < 0 ? array_bytes(helper, length) : instance_bytes(helper),
                         alignment);
}

/* The fields, the frames, and then a bit for each place that could hold a reference. */
static inline uint64_t stack_chunk_bytes(int32_t helper, uint64_t words, uint64_t reference_size)
{
    return instance_bytes(helper) + 8 * words + (8 * words / reference_size + 63) / 64 * 8;
}
