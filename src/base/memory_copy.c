#include "base/memory_copy.h"

const uint8_t *memory_copy_bytes(const struct memory_copy *copy, uint64_t address, size_t size)
{
    VEC_EACH(&copy->blocks, block) {
        uint64_t offset = address - block->address;
        if (offset < block->size && size <= block->size - offset)
            return block_bytes(copy, block) + offset;
    }
    return NULL;
}

void memory_copy_clear(struct memory_copy *copy)
{
    copy->blocks.count = copy->bytes.length = 0;
    copy->subject = 0;
    copy->partial = false;
}

void memory_copy_free(struct memory_copy *copy)
{
    VEC_FREE(&copy->blocks);
    text_free(&copy->bytes);
    *copy = (struct memory_copy){0};
}
