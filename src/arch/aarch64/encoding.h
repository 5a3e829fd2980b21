/* The fields of an aarch64 instruction, and where it sends control. */
#pragma once

#include <stdint.h>

static inline uint32_t word_field(uint32_t word, int low, int width)
{
    return word >> low & ((UINT32_C(1) << width) - 1);
}

static inline int64_t word_signed_field(uint32_t word, int low, int width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return ((int64_t)word_field(word, low, width) ^ sign) - sign;
}

enum aarch64_flow {
    AARCH64_NEXT,
    AARCH64_BRANCH, /* conditional */
    AARCH64_JUMP,
    AARCH64_JUMP_REGISTER,
    AARCH64_CALL,
    AARCH64_RETURN,
    AARCH64_TRAP,
};

/* `target` is 0 unless the instruction itself holds it. */
enum aarch64_flow aarch64_flow(uint32_t word, uint64_t address, uint64_t *target);
