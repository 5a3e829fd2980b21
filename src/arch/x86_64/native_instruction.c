#include "arch/native_instruction.h"
#include "arch/x86_64/encoding.h"
#include "arch/x86_64/registers.h"

/* Register numbers as instructions encode them. */
enum {
    ENCODED_RSP = 4,
    ENCODED_RBP = 5,
};

static enum flow flow_of(const struct x86_encoding *parts)
{
    if (parts->vector || parts->map > 1)
        return FLOW_NEXT;
    switch (parts->map << 8 | parts->opcode) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case 0x180 ... 0x18f:
        return FLOW_BRANCH;
    case 0xe8:
        return FLOW_CALL;
    case 0xe9:
    case 0xeb:
        return FLOW_JUMP;
    case 0xc2 ... 0xc3: /* ret */
    case 0xcc:          /* int3 */
    case 0xf4:          /* hlt */
    case 0x10b:         /* ud2 */
        return FLOW_END;
    case 0xff:
        if ((parts->reg & 7) == 2)
            return FLOW_CALL;
        return (parts->reg & 7) == 4 ? FLOW_JUMP : FLOW_NEXT;
    default:
        return FLOW_NEXT;
    }
}

static void set_effect(struct instruction *instruction, enum stack_effect effect, int64_t amount)
{
    instruction->effect = effect;
    instruction->amount = amount;
}

/* to = from + offset, by mov or lea */
static void note_move(struct instruction *instruction, int to, int from, int64_t offset)
{
    if (to == ENCODED_RSP && from == ENCODED_RSP)
        set_effect(instruction, STACK_GROWS, -offset);
    else if (to == ENCODED_RSP)
        set_effect(instruction, from == ENCODED_RBP ? STACK_FROM_FP : STACK_UNFORESEEN, offset);
    else if (to == ENCODED_RBP && from == ENCODED_RSP)
        set_effect(instruction, STACK_SETS_FP, offset);
}

static void note_store(struct instruction *instruction, int encoded, int64_t offset)
{
    static const int low[] = {X86_RAX, X86_RCX, X86_RDX, X86_RBX,
                              X86_RSP, X86_RBP, X86_RSI, X86_RDI};
    instruction->stored_count = encoded < X86_REGISTER_COUNT;
    instruction->stored[0] = encoded < 8 ? low[encoded] : encoded;
    instruction->stored_offset = offset;
}

static void note_arithmetic(const struct x86_encoding *parts, struct instruction *instruction)
{
    enum {
        ADD = 0,
        SUB = 5,
        CMP = 7
    };
    bool by_constant = parts->opcode >= 0x80;
    int operation = by_constant ? parts->reg & 7 : parts->opcode >> 3;
    bool into_reg = !by_constant && (parts->opcode & 2);
    bool into_sp =
        into_reg ? parts->reg == ENCODED_RSP : !parts->in_memory && parts->rm == ENCODED_RSP;
    if (!into_sp || operation == CMP)
        return;
    if (by_constant && (operation == ADD || operation == SUB))
        set_effect(instruction, STACK_GROWS,
                   operation == SUB ? parts->immediate : -parts->immediate);
    else
        set_effect(instruction, STACK_UNFORESEEN, 0);
}

static void note_stack_effect(const struct x86_encoding *parts, struct instruction *instruction)
{
    unsigned opcode = parts->opcode;
    int base = parts->index == X86_NO_OPERAND ? parts->rm : X86_NO_OPERAND;
    if (opcode >= 0x50 && opcode <= 0x57) {
        set_effect(instruction, STACK_GROWS, 8);
        note_store(instruction, parts->opcode_register, 0);
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
               (opcode == 0xff && (parts->reg & 7) == 6)) {
        set_effect(instruction, STACK_GROWS, 8);
    } else if ((opcode >= 0x58 && opcode <= 0x5f) || opcode == 0x8f || opcode == 0x9d) {
        set_effect(instruction, STACK_GROWS, -8);
    } else if (opcode == 0xc9) { /* leave */
        set_effect(instruction, STACK_FROM_FP, 8);
    } else if (opcode == 0xc8) { /* enter */
        set_effect(instruction, STACK_UNFORESEEN, 0);
    } else if (!parts->wide) {
        return;
    } else if (opcode == 0x81 || opcode == 0x83 || (opcode < 0x40 && (opcode & 5) == 1)) {
        note_arithmetic(parts, instruction);
    } else if (opcode == 0x89 && !parts->in_memory) {
        note_move(instruction, base, parts->reg, 0);
    } else if (opcode == 0x89 && base == ENCODED_RSP) {
        note_store(instruction, parts->reg, parts->displacement);
    } else if (opcode == 0x8b) {
        note_move(instruction, parts->reg, parts->in_memory ? X86_NO_OPERAND : base, 0);
    } else if (opcode == 0x8d) {
        note_move(instruction, parts->reg, base, parts->displacement);
    }
}

bool decode_x86_64(struct span code, uint64_t address, struct instruction *instruction)
{
    uint8_t padded[INSTRUCTION_SIZE_LIMIT] = {0};
    span_copy(code, 0, padded, code.size < sizeof padded ? code.size : sizeof padded);
    struct x86_encoding parts;
    if (!x86_split(padded, &parts) || parts.size > code.size)
        return false;

    *instruction = (struct instruction){.size = parts.size, .flow = flow_of(&parts)};
    uint64_t next = address + parts.size;
    bool transfers = instruction->flow != FLOW_NEXT && instruction->flow != FLOW_END;
    if (transfers && parts.opcode != 0xff)
        instruction->target = next + (uint64_t)parts.immediate;
    else if (transfers && parts.pc_relative)
        instruction->target_pointer = next + (uint64_t)parts.displacement;
    if (parts.map == 0)
        note_stack_effect(&parts, instruction);
    return true;
}
