/* Splits an x86-64 instruction into its parts. It knows lengths, not meanings. */
#pragma once

#include "base/span.h"

enum {
    X86_NO_OPERAND = -1
};

/* Registers are numbered as they are encoded: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8... */
struct x86_encoding {
    unsigned size;
    unsigned map; /* 0 for one-byte opcodes, 1 after 0F, and so on */
    uint8_t opcode;
    bool vector; /* VEX or EVEX */
    bool wide;   /* a 64-bit operand */
    int opcode_register;
    int reg;   /* ModRM's register; its low three bits may extend the opcode instead */
    int rm;    /* ModRM's other operand, or its base if `in_memory` */
    int index; /* of a memory operand */
    bool in_memory;
    bool pc_relative;
    int64_t displacement;
    int64_t immediate;
};

/* False for bytes that are cut short or are no instruction. */
bool x86_split(struct span code, struct x86_encoding *encoding);
