#include "arch/aarch64/decode.h"

#include "arch/aarch64/registers.h"

static uint32_t word_field(uint32_t word, int low, int width)
{
    return word >> low & ((UINT32_C(1) << width) - 1);
}

static int64_t word_signed_field(uint32_t word, int low, int width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return ((int64_t)word_field(word, low, width) ^ sign) - sign;
}

/* Number 31 means sp in some places and the zero register in others. */
static int general(uint32_t word, int low)
{
    int number = (int)word_field(word, low, 5);
    return number == AARCH64_SP ? NO_REGISTER : number;
}

static int general_or_sp(uint32_t word, int low)
{
    return (int)word_field(word, low, 5);
}

static void forget(struct instruction *instruction, int reg)
{
    instruction_add(instruction, EFFECT_FORGET, reg, NO_REGISTER, 0);
}

static void decode_flow(uint32_t word, uint64_t address, struct instruction *instruction)
{
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        instruction->target = address + 4 * (uint64_t)word_signed_field(word, 0, 26);
        instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
    } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) {
        int width = (word & 0x7e000000) == 0x36000000 ? 14 : 19; /* tbz; b.cond and cbz */
        instruction->target = address + 4 * (uint64_t)word_signed_field(word, 5, width);
        instruction->flow = FLOW_BRANCH;
    } else if ((word & 0xfe000000) == 0xd6000000) { /* with or without pointer authentication */
        uint32_t operation = word_field(word, 21, 3);
        instruction->flow = operation > 1 ? FLOW_RETURN
                            : operation   ? FLOW_CALL
                                          : FLOW_JUMP_REGISTER;
    } else if ((word >> 24 == 0xd4 && word_field(word, 21, 3)) || word >> 16 == 0) {
        instruction->flow =
            FLOW_TRAP; /* brk, hlt, dcps and udf: all exceptions but a system call */
    }
    instruction->reg = general(word, 5);
}

/* Only masks that repeat no shorter pattern: stack alignment and small constants. */
static void decode_logical_immediate(uint32_t word, struct instruction *instruction)
{
    enum {
        AND = 4,
        ORR = 5,
        ANDS = 7
    };
    uint32_t operation = word >> 29;
    unsigned rotation = word_field(word, 16, 6);
    uint64_t ones = UINT64_MAX >> (63 - word_field(word, 10, 6));
    int64_t mask = (int64_t)(rotation ? ones >> rotation | ones << (64 - rotation) : ones);
    bool whole = word_field(word, 22, 1);
    int target = (operation & 3) == (ANDS & 3) ? general(word, 0) : general_or_sp(word, 0);
    if (whole && operation == AND && general(word, 5) != NO_REGISTER)
        instruction_add(instruction, EFFECT_MASK, target, general(word, 5), mask);
    else if (whole && operation == ORR && general(word, 5) == NO_REGISTER)
        instruction_add(instruction, EFFECT_SET, target, NO_REGISTER, mask);
    else
        forget(instruction, target);
}

static void decode_immediate(uint32_t word, struct instruction *instruction)
{
    if ((word & 0xbf800000) == 0x91000000) { /* add, sub */
        int64_t amount = (int64_t)word_field(word, 10, 12) << 12 * word_field(word, 22, 1);
        int target = general_or_sp(word, 0);
        int source = general_or_sp(word, 5);
        instruction_add(instruction, EFFECT_SET, target, source, word >> 30 & 1 ? -amount : amount);
        if (target == AARCH64_SP && source == AARCH64_FP && amount == 0)
            instruction->flow = FLOW_LEAVE;
    } else if ((word & 0x1f800000) == 0x12000000) {
        decode_logical_immediate(word, instruction);
    } else if ((word & 0xbf800000) == 0x92800000) { /* movn, movz */
        uint64_t value = (uint64_t)word_field(word, 5, 16) << 16 * word_field(word, 21, 2);
        instruction_add(instruction, EFFECT_SET, general(word, 0), NO_REGISTER,
                        (int64_t)(word >> 30 & 1 ? value : ~value));
    } else {
        forget(instruction, general(word, 0));
    }
}

static void decode_arithmetic(uint32_t word, struct instruction *instruction)
{
    bool compares = (word & 0x1fe00000) == 0x1a400000;
    bool signs_pointer = (word & 0xffff0000) == 0xdac10000;
    if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
        instruction_add(instruction, EFFECT_SET, general(word, 0), general(word, 16), 0);
    } else if ((word & 0xbfe07fff) == 0x8b2063ff) { /* add or sub sp, sp, xN */
        instruction_add(instruction, EFFECT_ADD, AARCH64_SP, general(word, 16),
                        word >> 30 & 1 ? -1 : 1);
    } else if ((word & 0xbfe0001f) == 0x8b20001f) { /* any other add or sub into sp */
        instruction_add(instruction, EFFECT_ADJUST, AARCH64_SP, NO_REGISTER, 0);
    } else if (!compares && !signs_pointer) {
        forget(instruction, general(word, 0));
    }
}

struct transfer {
    int registers[2];
    int count;
    bool loads;
    bool followed; /* whole general registers */
    bool vector;
    int64_t offset;
    int64_t writeback;
};

static void add_transfer(struct instruction *instruction, int base, const struct transfer *transfer)
{
    for (int step = 0; step < transfer->count && !transfer->vector; step++) {
        /* If the base is loaded too, it must be the last. */
        int i = transfer->registers[0] == base ? transfer->count - 1 - step : step;
        if (transfer->followed)
            instruction_add(instruction, transfer->loads ? EFFECT_LOAD : EFFECT_STORE,
                            transfer->registers[i], base, transfer->offset + INT64_C(8) * i);
        else if (transfer->loads)
            forget(instruction, transfer->registers[i]);
    }
    if (transfer->writeback)
        instruction_add(instruction, EFFECT_SET, base, base, transfer->writeback);
}

static void decode_pair(uint32_t word, struct transfer *transfer)
{
    enum {
        POST_INDEX = 1
    };
    uint32_t size = word >> 30;
    uint32_t mode = word_field(word, 23, 2);
    int64_t amount = word_signed_field(word, 15, 7) * (4 << (transfer->vector ? size : size / 2));
    transfer->count = 2;
    transfer->loads = word_field(word, 22, 1);
    transfer->followed = size == 2;
    transfer->offset = mode == POST_INDEX ? 0 : amount;
    transfer->writeback = mode & 1 ? amount : 0;
}

static void decode_single(uint32_t word, struct transfer *transfer)
{
    enum {
        POST_INDEX = 1
    };
    uint32_t operation = word_field(word, 22, 2);
    uint32_t mode = word_field(word, 10, 2);
    bool prefetches = word >> 30 == 3 && operation == 2;
    transfer->count = !prefetches;
    transfer->loads = operation != 0;
    transfer->followed = word >> 30 == 3;
    if (word_field(word, 24, 1)) {
        transfer->offset = INT64_C(8) * word_field(word, 10, 12);
    } else if (word_field(word, 21, 1)) { /* by a register, or atomic */
        transfer->followed = false;
    } else {
        int64_t amount = word_signed_field(word, 12, 9);
        transfer->offset = mode == POST_INDEX ? 0 : amount;
        transfer->writeback = mode & 1 ? amount : 0;
    }
}

/* ld1 and st1, by which HotSpot spills the floating-point registers. */
static void decode_vector_list(uint32_t word, struct instruction *instruction)
{
    static const int64_t counts[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    int base = general_or_sp(word, 5);
    if (general(word, 16) != NO_REGISTER)
        instruction_add(instruction, EFFECT_ADD, base, general(word, 16), 1);
    else
        instruction_add(instruction, EFFECT_SET, base, base,
                        counts[word_field(word, 12, 4)] * (word >> 30 & 1 ? 16 : 8));
}

static void decode_memory(uint32_t word, uint32_t next, struct instruction *instruction)
{
    struct transfer transfer = {.registers = {general(word, 0), general(word, 10)},
                                .vector = word_field(word, 26, 1)};
    if ((word & 0xbfa00000) == 0x0c800000) {
        decode_vector_list(word, instruction);
        return;
    }
    if ((word & 0x3a000000) == 0x28000000) {
        decode_pair(word, &transfer);
    } else if ((word & 0x3a000000) == 0x38000000) {
        decode_single(word, &transfer);
    } else { /* a literal, or an exclusive or ordered access */
        transfer.count = 1;
        transfer.loads = word_field(word, 28, 1) || word_field(word, 22, 1);
    }
    add_transfer(instruction, general_or_sp(word, 5), &transfer);
    bool loads_from_table = (word & 0xffe01c00) == 0xf8601800;
    if (loads_from_table && next == (0xd61f0000 | word_field(word, 0, 5) << 5)) {
        instruction->flow = FLOW_DISPATCH;
        instruction->size += sizeof next;
    }
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; br x17 */
static bool decode_plt_entry(struct span code, uint64_t address, struct instruction *instruction)
{
    uint32_t words[4];
    if (!span_copy(code, 0, words, sizeof words) || (words[0] & 0x9f00001f) != 0x90000010 ||
        (words[1] & 0xffc003ff) != 0xf9400211 || (words[2] & 0xffc003ff) != 0x91000210)
        return false;
    int64_t pages = word_signed_field(words[0], 5, 19) * 4 + word_field(words[0], 29, 2);
    instruction->size = sizeof words;
    instruction->flow = FLOW_JUMP_MEMORY;
    instruction->target_pointer = (address & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096) +
                                  UINT64_C(8) * word_field(words[1], 10, 12);
    return true;
}

/* mov xN, SIZE; sub or add sp, sp, xN: a frame too large for one instruction. */
static bool decode_large_frame(uint32_t word, uint32_t next, struct instruction *instruction)
{
    if ((word & 0xffe00000) != 0xd2800000 || (next & 0xbfe0ffff) != 0x8b2063ff ||
        word_field(word, 0, 5) != word_field(next, 16, 5))
        return false;
    int64_t size = word_field(word, 5, 16);
    instruction->size += sizeof next;
    instruction_add(instruction, EFFECT_SET, general(word, 0), NO_REGISTER, size);
    instruction_add(instruction, EFFECT_SET, AARCH64_SP, AARCH64_SP, next >> 30 & 1 ? -size : size);
    return true;
}

bool aarch64_decode(struct span code, uint64_t address, struct instruction *instruction)
{
    uint32_t word = 0;
    uint32_t next = 0;
    bool valid = address % sizeof word == 0 && span_copy(code, 0, &word, sizeof word);
    span_copy(code, sizeof word, &next, sizeof next);
    instruction_start(instruction, valid ? sizeof word : 0);
    if (!valid || decode_plt_entry(code, address, instruction) ||
        decode_large_frame(word, next, instruction))
        return valid;
    decode_flow(word, address, instruction);
    if ((word & 0x1c000000) == 0x10000000)
        decode_immediate(word, instruction);
    else if ((word & 0x0e000000) == 0x0a000000)
        decode_arithmetic(word, instruction);
    else if ((word & 0x0a000000) == 0x08000000)
        decode_memory(word, next, instruction);
    else if ((word & 0xffa0f81f) == 0x0420501f) /* addvl or addpl into sp */
        instruction_add(instruction, EFFECT_ADJUST, AARCH64_SP, NO_REGISTER, 0);
    return true;
}

bool aarch64_call_before(struct span code, uint64_t end, struct instruction *call)
{
    return aarch64_decode(span_from(code, code.size - 4), end - 4, call) && call->flow == FLOW_CALL;
}
