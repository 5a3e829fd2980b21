/* The sizes of objects, from their classes' layout helpers, before they are aligned. */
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

/* The fields, the frames, and then a bit for each place that could hold a reference. */
static inline uint64_t stack_chunk_bytes(int32_t helper, uint64_t words, uint64_t reference_size)
{
    return instance_bytes(helper) + 8 * words + (8 * words / reference_size + 63) / 64 * 8;
}
