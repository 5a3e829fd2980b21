/* A machine instruction, reduced to what it does to the stack and to the flow of control. */
#pragma once

#include <stdint.h>

enum effect_kind {
    EFFECT_SET,    /* reg = base + offset; just the offset if base is NO_REGISTER */
    EFFECT_LOAD,   /* reg = the word at base + offset */
    EFFECT_STORE,  /* the word at base + offset = reg; some other value if reg is NO_REGISTER */
    EFFECT_MASK,   /* reg = base & offset */
    EFFECT_ADD,    /* reg += base * offset */
    EFFECT_FORGET, /* reg = some value that is not followed */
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
    FLOW_JUMP_MEMORY,
    FLOW_DISPATCH, /* through a table: the interpreter's, or a switch's */
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_LEAVE, /* goes on, but its effects tear down the frame that fp points to */
    FLOW_TRAP,  /* never goes on; also stands for bytes that are no instruction */
    FLOW_LOOP,  /* no instruction has this: the emulator came round to where it has been */
};

enum {
    EFFECT_LIMIT = 4,
    INSTRUCTION_SIZE_LIMIT = 16
};

struct instruction {
    unsigned size;
    enum flow flow;
    int reg;
    uint64_t target;
    unsigned effect_count;
    struct effect effects[EFFECT_LIMIT];
};

static inline void instruction_add(struct instruction *instruction, enum effect_kind kind, int reg,
                                   int base, int64_t offset)
{
    instruction->effects[instruction->effect_count++] = (struct effect){kind, reg, base, offset};
}
