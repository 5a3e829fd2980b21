/* A machine instruction, reduced to what it does to the stack and to the flow of control. */
#pragma once

#include "arch/cpu.h"
#include "base/span.h"

enum effect_kind {
    EFFECT_SET,    /* reg = base + offset; just the offset if base is NO_REGISTER */
    EFFECT_LOAD,   /* reg = the word at base + offset */
    EFFECT_STORE,  /* the word at base + offset = reg; some other value if reg is NO_REGISTER */
    EFFECT_MASK,   /* reg = base & offset */
    EFFECT_ADD,    /* reg += base * offset */
    EFFECT_FORGET, /* reg = some value that is not followed */
    EFFECT_ADJUST, /* reg, which is sp, moves by an amount that only the run knows */
};

struct effect {
    enum effect_kind kind;
    int reg, base; /* DWARF numbers */
    int64_t offset;
};

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH,        /* to `target` or to the next instruction */
    FLOW_JUMP,          /* to `target` */
    FLOW_JUMP_REGISTER, /* to the value of `reg` */
    FLOW_JUMP_MEMORY,   /* to an address that is kept in memory */
    FLOW_DISPATCH,      /* through a table: the interpreter's, or a switch's */
    FLOW_CALL,
    FLOW_RETURN, /* to the value of `reg`, if there is one */
    FLOW_LEAVE,  /* goes on, but its effects tear down the frame that fp points to */
    FLOW_TRAP,   /* never goes on; also stands for bytes that are no instruction */
    FLOW_LOOP,   /* no instruction has this: the emulator came round to where it has been */
};

enum {
    EFFECT_LIMIT = 4,
    INSTRUCTION_SIZE_LIMIT = 16,
    CALL_SIZE_LIMIT = 8,
    CODE_WINDOW = 24,
};

/* A few fixed sequences count as one instruction. */
struct instruction {
    unsigned size;
    enum flow flow;
    int reg;
    uint64_t target;         /* 0 if it is indirect */
    uint64_t target_pointer; /* where an indirect target is kept, if that is fixed; or 0 */
    unsigned effect_count;
    struct effect effects[EFFECT_LIMIT];
};

/* The code on both sides of an address. What could not be read is left out. */
struct code_window {
    uint64_t address;
    struct span before; /* ends at the address */
    struct span after;
    uint8_t storage[2 * CODE_WINDOW];
};

/* Leaves the effects' storage alone, as the emulator decodes millions of instructions. */
static inline void instruction_start(struct instruction *instruction, unsigned size)
{
    instruction->size = size;
    instruction->flow = size ? FLOW_NEXT : FLOW_TRAP;
    instruction->reg = NO_REGISTER;
    instruction->target = instruction->target_pointer = 0;
    instruction->effect_count = 0;
}

static inline void instruction_add(struct instruction *instruction, enum effect_kind kind, int reg,
                                   int base, int64_t offset)
{
    instruction->effects[instruction->effect_count++] = (struct effect){kind, reg, base, offset};
}
