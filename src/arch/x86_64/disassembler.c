#include "arch/disassembler_cpu.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAPSTONE_X86 = 3,
    CAPSTONE_64_BITS = 1 << 3,
};

static uint64_t reference(const char *mnemonic, const char *operands, uint64_t next)
{
    const char *relative = strstr(operands, "[rip ");
    if (relative) {
        const char *sign = relative + strlen("[rip ");
        uint64_t distance = strtoull(sign + 1, NULL, 0);
        return *sign == '-' ? next - distance : next + distance;
    }
    const char *last = strrchr(operands, ' ');
    if (mnemonic[0] == 'j' || strcmp(mnemonic, "call") == 0)
        return strtoull(operands, NULL, 0);
    return last && strcmp(mnemonic, "movabs") == 0 ? strtoull(last, NULL, 0) : 0;
}

const struct instruction_set instruction_set_x86_64 = {EM_X86_64, CAPSTONE_X86, CAPSTONE_64_BITS, 1,
                                                       reference};
