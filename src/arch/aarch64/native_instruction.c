#include "arch/native_instruction.h"
#include "arch/aarch64/encoding.h"
#include "arch/aarch64/registers.h"

static void note_flow(uint32_t word, uint64_t address, struct instruction *instruction)
{
    static const enum flow flows[] = {
        [AARCH64_NEXT] = FLOW_NEXT, [AARCH64_BRANCH] = FLOW_BRANCH,
        [AARCH64_JUMP] = FLOW_JUMP, [AARCH64_JUMP_REGISTER] = FLOW_JUMP,
        [AARCH64_CALL] = FLOW_CALL, [AARCH64_RETURN] = FLOW_END,
        [AARCH64_TRAP] = FLOW_END,
    };
    instruction->flow = flows[aarch64_flow(word, address, &instruction->target)];
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; br x17 */
static bool note_plt_entry(struct span code, uint64_t address, struct instruction *instruction)
{
    uint32_t words[4];
    if (!span_copy(code, 0, words, sizeof words) || (words[0] & 0x9f00001f) != 0x90000010 ||
        (words[1] & 0xffc003ff) != 0xf9400211 || (words[2] & 0xffc003ff) != 0x91000210)
        return false;
    int64_t pages = word_signed_field(words[0], 5, 19) * 4 + word_field(words[0], 29, 2);
    instruction->size = sizeof words;
    instruction->flow = FLOW_JUMP;
    instruction->target_pointer = (address & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096) +
                                  UINT64_C(8) * word_field(words[1], 10, 12);
    return true;
}

static void note_add(uint32_t word, struct instruction *instruction)
{
    uint32_t to = word_field(word, 0, 5);
    uint32_t from = word_field(word, 5, 5);
    int64_t amount = (int64_t)word_field(word, 10, 12) << (word_field(word, 22, 1) * 12);
    instruction->amount = word_field(word, 30, 1) ? -amount : amount;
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
        (words[1] & 0xbfe0ffff) != 0x8b2063ff ||
        word_field(words[0], 0, 5) != word_field(words[1], 16, 5))
        return false;
    int64_t size = word_field(words[0], 5, 16);
    instruction->size = sizeof words;
    instruction->effect = STACK_GROWS;
    instruction->amount = word_field(words[1], 30, 1) ? size : -size;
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
    bool stores_words = !word_field(word, 26, 1) && !word_field(word, 22, 1) &&
                        word_field(word, 30, 2) == (count == 2 ? 2 : 3);
    instruction->stored_count = stores_words ? count : 0;
    instruction->stored[0] = (int)word_field(word, 0, 5);
    instruction->stored[1] = (int)word_field(word, 10, 5);
}

static void note_stack_effect(uint32_t word, struct instruction *instruction)
{
    bool from_sp = word_field(word, 5, 5) == AARCH64_SP;
    bool to_sp = word_field(word, 0, 5) == AARCH64_SP;
    if ((word & 0xbf800000) == 0x91000000) { /* add, sub with a constant */
        note_add(word, instruction);
    } else if (from_sp && (word & 0x3a000000) == 0x28000000) { /* stp, ldp */
        uint32_t scale =
            2 + (word_field(word, 26, 1) ? word_field(word, 30, 2) : word_field(word, 31, 1));
        note_access(word, instruction, word_field(word, 23, 2),
                    word_signed_field(word, 15, 7) * (INT64_C(1) << scale), 2);
    } else if (from_sp && (word & 0x3b200000) == 0x38000000) { /* str, ldr, unscaled */
        note_access(word, instruction, word_field(word, 10, 2), word_signed_field(word, 12, 9), 1);
    } else if (from_sp && (word & 0xffc00000) == 0xf9000000) { /* str, scaled */
        note_access(word, instruction, 0, INT64_C(8) * word_field(word, 10, 12), 1);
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
