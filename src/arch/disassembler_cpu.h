/* What the disassembler must know of an instruction set. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct instruction_set {
    uint16_t elf_machine;
    int capstone_architecture, capstone_mode; /* fixed by Capstone's ABI */
    size_t alignment;
    /* The address in an instruction's operands, or 0. `next` is the address that follows it. */
    uint64_t (*reference)(const char *mnemonic, const char *operands, uint64_t next);
};

extern const struct instruction_set instruction_set_x86_64;
extern const struct instruction_set instruction_set_aarch64;
