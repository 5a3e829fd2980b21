#include "target/memory_copy.h"

#include "base/cleanup.h"
#include "target/target.h"

const uint8_t *memory_copy_add(struct memory_copy *copy, struct target *target, uint64_t address,
                               size_t size, unsigned label)
{
    uint8_t *bytes = (uint8_t *)text_reserve(&copy->bytes, size);
    if (!target_read_cached(target, address, bytes, size))
        return NULL;
    VEC_PUSH(&copy->blocks, {address, size, copy->bytes.length, label});
    copy->bytes.length += size;
    return bytes;
}

const uint8_t *memory_copy_bytes(const struct memory_copy *copy, uint64_t address, size_t size)
{
    VEC_EACH(&copy->blocks, block) {
        uint64_t offset = address - block->address;
        if (offset < block->size && size <= block->size - offset)
            return block_bytes(copy, block) + offset;
    }
    return NULL;
}

void memory_copies_compare(struct target *target, const struct memory_copy *copies, size_t count,
                           bool *unchanged)
{
    size_t blocks = 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        blocks += copies[i].blocks.count;
        size += copies[i].bytes.length;
    }
    AUTO_FREE struct read_request *reads = alloc_zeroed(blocks, sizeof *reads);
    AUTO_FREE uint8_t *again = alloc_bytes(size);
    struct read_request *read = reads;
    for (size_t i = 0, start = 0; i < count; start += copies[i++].bytes.length)
        VEC_EACH(&copies[i].blocks, block)
            *read++ = (struct read_request){block->address, again + start + block->offset,
                                            block->size, false};
    target_read_many(target, reads, blocks);
    read = reads;
    for (size_t i = 0; i < count; i++) {
        unchanged[i] = true;
        VEC_EACH(&copies[i].blocks, block) {
            unchanged[i] &=
                read->done && !memcmp(read->buffer, block_bytes(&copies[i], block), block->size);
            read++;
        }
    }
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
