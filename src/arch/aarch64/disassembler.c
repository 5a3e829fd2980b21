#include "arch/disassembler_cpu.h"

#include <elf.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

enum {
    CAPSTONE_ARM64 = 1,
    CAPSTONE_LITTLE_ENDIAN = 0,
};

static uint64_t reference(const char *mnemonic, const char *operands, uint64_t next)
{
    (void)next;
    static const char *const relative[] = {"b", "bl", "b.*", "[ct]bz", "[ct]bnz", "adr", "ldr"};
    const char *immediate = strrchr(operands, '#');
    for (size_t i = 0; immediate && !strchr(operands, '[') && i < COUNT_OF(relative); i++)
        if (fnmatch(relative[i], mnemonic, 0) == 0)
            return strtoull(immediate + 1, NULL, 0);
    return 0;
}

const struct instruction_set instruction_set_aarch64 = {EM_AARCH64, CAPSTONE_ARM64,
                                                        CAPSTONE_LITTLE_ENDIAN, 4, reference};
