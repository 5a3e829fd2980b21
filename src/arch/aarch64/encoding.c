#include "arch/aarch64/encoding.h"

enum aarch64_flow aarch64_flow(uint32_t word, uint64_t address, uint64_t *target)
{
    *target = 0;
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        *target = address + 4 * (uint64_t)word_signed_field(word, 0, 26);
        return word >> 31 ? AARCH64_CALL : AARCH64_JUMP;
    }
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) {
        int width = (word & 0x7e000000) == 0x36000000 ? 14 : 19; /* tbz; b.cond and cbz */
        *target = address + 4 * (uint64_t)word_signed_field(word, 5, width);
        return AARCH64_BRANCH;
    }
    if ((word & 0xfe000000) == 0xd6000000) { /* with or without pointer authentication */
        uint32_t operation = word_field(word, 21, 3);
        if (operation == 0)
            return AARCH64_JUMP_REGISTER;
        return operation == 1 ? AARCH64_CALL : AARCH64_RETURN;
    }
    /* brk, hlt, dcps and udf: all exceptions but a system call */
    if ((word >> 24 == 0xd4 && word_field(word, 21, 3)) || word >> 16 == 0)
        return AARCH64_TRAP;
    return AARCH64_NEXT;
}
