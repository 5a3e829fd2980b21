/* Scattered blocks of a target's memory, copied so that they can be read after they have changed.
 */
#pragma once

#include <stdbool.h>

#include "base/text.h"
#include "base/vec.h"

struct copied_block {
    uint64_t address;
    size_t size;
    size_t offset;  /* in `bytes` */
    unsigned label; /* what it is, in the terms of whoever copied it */
};

/* A zeroed one is empty. */
struct memory_copy {
    VEC(struct copied_block) blocks;
    struct text bytes;
    uint64_t subject; /* the address of what the blocks belong to; 0 if nothing was copied */
    bool partial;     /* more belongs to it, and could not be read */
};

static inline const uint8_t *block_bytes(const struct memory_copy *copy,
                                         const struct copied_block *block)
{
    return (const uint8_t *)copy->bytes.data + block->offset;
}

/* NULL unless one block holds all `size` bytes. */
const uint8_t *memory_copy_bytes(const struct memory_copy *copy, uint64_t address, size_t size);

/* Keeps the buffers. */
void memory_copy_clear(struct memory_copy *copy);
void memory_copy_free(struct memory_copy *copy);
