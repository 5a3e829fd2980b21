#include "vmstructs/unsigned5.h"

enum {
    LONGEST_ENCODING = 5,
    FIRST_CONTINUATION_BYTE = 192,
    BITS_PER_BYTE = 6
};

uint8_t unsigned5_byte(struct unsigned5 *stream)
{
    if (stream->position < stream->size)
        return stream->bytes[stream->position++];
    stream->failed = true;
    return 0;
}

uint32_t unsigned5_next(struct unsigned5 *stream)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < LONGEST_ENCODING; i++) {
        uint8_t byte = unsigned5_byte(stream);
        if (stream->failed || byte < stream->excluded) {
            stream->failed = true;
            return 0;
        }
        value += (uint32_t)(byte - stream->excluded) << BITS_PER_BYTE * i;
        if (byte < FIRST_CONTINUATION_BYTE)
            break;
    }
    return value;
}

int32_t unsigned5_next_signed(struct unsigned5 *stream)
{
    uint32_t zigzag = unsigned5_next(stream);
    return (int32_t)(zigzag >> 1 ^ -(zigzag & 1));
}
