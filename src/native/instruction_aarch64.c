#include "native/instruction.h"
#include "target/cpu_aarch64.h"

static uint32_t field(uint32_t word, int low, int width)
{
    return word >> low & ((UINT32_C(1) << width) - 1);
}

static int64_t signed_field(uint32_t word, int low, int width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return ((int64_t)field(word, low, width) ^ sign) - sign;
}

static void set_target(struct instruction *instruction, enum flow flow, uint64_t address,
                       int64_t words)
{
    instruction->flow = flow;
    instruction->target = address + (uint64_t)(words * 4);
}

/* br, blr and ret, with or without pointer authentication */
static enum flow register_branch(uint32_t word)
{
    switch (field(word, 21, 3)) {
    case 0:
        return FLOW_JUMP;
    case 1:
        return FLOW_CALL;
    default:
        return FLOW_END;
    }
}

static void note_flow(uint32_t word, uint64_t address, struct instruction *instruction)
{
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        set_target(instruction, word >> 31 ? FLOW_CALL : FLOW_JUMP, address,
                   signed_field(word, 0, 26));
    else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cc, cbz */
        set_target(instruction, FLOW_BRANCH, address, signed_field(word, 5, 19));
    else if ((word & 0x7e000000) == 0x36000000) /* tbz */
        set_target(instruction, FLOW_BRANCH, address, signed_field(word, 5, 14));
    else if ((word & 0xfe000000) == 0xd6000000)
        instruction->flow = register_branch(word);
    else if ((word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0) /* brk, udf */
        instruction->flow = FLOW_END;
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; br x17 */
static bool note_plt_entry(struct span code, uint64_t address, struct instruction *instruction)
{
    uint32_t words[4];
    if (!span_copy(code, 0, words, sizeof words) || (words[0] & 0x9f00001f) != 0x90000010 ||
        (words[1] & 0xffc003ff) != 0xf9400211 || (words[2] & 0xffc003ff) != 0x91000210)
        return false;
    int64_t pages = signed_field(words[0], 5, 19) * 4 + field(words[0], 29, 2);
    instruction->flow = FLOW_JUMP;
    instruction->target_pointer = (address & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096) +
                                  UINT64_C(8) * field(words[1], 10, 12);
    return true;
}

static void note_add(uint32_t word, struct instruction *instruction)
{
    uint32_t to = field(word, 0, 5);
    uint32_t from = field(word, 5, 5);
    int64_t amount = (int64_t)field(word, 10, 12) << (field(word, 22, 1) * 12);
    instruction->amount = field(word, 30, 1) ? -amount : amount;
    if (to == AARCH64_SP && from == AARCH64_SP) {
        instruction->effect = STACK_GROWS;
        instruction->amount = -instruction->amount;
    } else if (to == AARCH64_SP) {
        instruction->effect = from == AARCH64_FP ? STACK_FROM_FP : STACK_UNFORESEEN;
    } else if (to == AARCH64_FP && from == AARCH64_SP) {
        instruction->effect = STACK_SETS_FP;
    }
}

/* mov xN, SIZE; sub or add sp, sp, xN: a frame too large for one instruction, taken as one. */
static bool note_large_frame(struct span code, struct instruction *instruction)
{
    uint32_t words[2];
    if (!span_copy(code, 0, words, sizeof words) || (words[0] & 0xffe00000) != 0xd2800000 ||
        (words[1] & 0xbfe0ffff) != 0x8b2063ff || field(words[0], 0, 5) != field(words[1], 16, 5))
        return false;
    int64_t size = field(words[0], 5, 16);
    instruction->size = sizeof words;
    instruction->effect = STACK_GROWS;
    instruction->amount = field(words[1], 30, 1) ? size : -size;
    return true;
}

enum indexing {
    POST_INDEXED = 1,
    PRE_INDEXED = 3
};

static void note_access(uint32_t word, struct instruction *instruction, uint32_t indexing,
                        int64_t offset, size_t count)
{
    instruction->stored_offset = offset;
    if (indexing == POST_INDEXED || indexing == PRE_INDEXED) {
        instruction->effect = STACK_GROWS;
        instruction->amount = -offset;
        instruction->stored_offset = indexing == PRE_INDEXED ? 0 : -offset;
    }
    bool stores_words =
        !field(word, 26, 1) && !field(word, 22, 1) && field(word, 30, 2) == (count == 2 ? 2 : 3);
    instruction->stored_count = stores_words ? count : 0;
    instruction->stored[0] = (int)field(word, 0, 5);
    instruction->stored[1] = (int)field(word, 10, 5);
}

static void note_stack_effect(uint32_t word, struct instruction *instruction)
{
    bool from_sp = field(word, 5, 5) == AARCH64_SP;
    bool to_sp = field(word, 0, 5) == AARCH64_SP;
    if ((word & 0xbf800000) == 0x91000000) { /* add, sub with a constant */
        note_add(word, instruction);
    } else if (from_sp && (word & 0x3a000000) == 0x28000000) { /* stp, ldp */
        uint32_t scale = 2 + (field(word, 26, 1) ? field(word, 30, 2) : field(word, 31, 1));
        note_access(word, instruction, field(word, 23, 2),
                    signed_field(word, 15, 7) * (INT64_C(1) << scale), 2);
    } else if (from_sp && (word & 0x3b200000) == 0x38000000) { /* str, ldr, unscaled */
        note_access(word, instruction, field(word, 10, 2), signed_field(word, 12, 9), 1);
    } else if (from_sp && (word & 0xffc00000) == 0xf9000000) { /* str, scaled */
        note_access(word, instruction, 0, INT64_C(8) * field(word, 10, 12), 1);
    } else if (to_sp && ((word & 0xbfe00000) == 0x8b200000 ||  /* add, sub with a register */
                         (word & 0xff800000) == 0x92000000 ||  /* and */
                         (word & 0xffa0f800) == 0x04205000)) { /* addvl, addpl */
        instruction->effect = STACK_UNFORESEEN;
    }
}

bool decode_aarch64(struct span code, uint64_t address, struct instruction *instruction)
{
    uint32_t word;
    if (address % sizeof word || !span_copy(code, 0, &word, sizeof word))
        return false;
    *instruction = (struct instruction){.size = sizeof word};
    if (!note_plt_entry(code, address, instruction) && !note_large_frame(code, instruction)) {
        note_flow(word, address, instruction);
        note_stack_effect(word, instruction);
    }
    return true;
}
