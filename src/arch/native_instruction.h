/* What one machine instruction does to the flow of control and to the stack. */
#pragma once

#include "base/span.h"

enum {
    INSTRUCTION_SIZE_LIMIT = 16
};

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* conditional */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_END, /* a return or a trap */
};

enum stack_effect {
    STACK_UNTOUCHED,
    STACK_GROWS,      /* sp -= amount */
    STACK_SETS_FP,    /* fp = sp + amount */
    STACK_FROM_FP,    /* sp = fp + amount */
    STACK_UNFORESEEN, /* sp changes by an amount that only the run knows */
};

/* A few fixed sequences count as one instruction. */
struct instruction {
    size_t size;
    enum flow flow;
    uint64_t target;         /* 0 if it is indirect */
    uint64_t target_pointer; /* where an indirect target is kept, if that is fixed; or 0 */

    enum stack_effect effect;
    int64_t amount;
    /* Registers that it stores in consecutive words, at this offset from the new sp. */
    size_t stored_count;
    int stored[2];
    int64_t stored_offset;
};

/* Both fail on bytes that are cut short or are no instruction. */
bool decode_x86_64(struct span code, uint64_t address, struct instruction *instruction);
bool decode_aarch64(struct span code, uint64_t address, struct instruction *instruction);
