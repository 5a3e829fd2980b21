#include "arch/x86_64/decode.h"

#include "arch/x86_64/encoding.h"
#include "arch/x86_64/registers.h"
#include "base/alloc.h"

/*
 * Only moves and additions of whole words are followed. Other arithmetic leaves a stale value in
 * its register, which does no harm: code never computes a return address or a saved sp that way.
 */

static int dwarf(int encoded)
{
    static const int numbers[] = {X86_RAX, X86_RCX, X86_RDX, X86_RBX,
                                  X86_RSP, X86_RBP, X86_RSI, X86_RDI};
    if (encoded < 0 || encoded >= X86_REGISTER_COUNT)
        return NO_REGISTER;
    return encoded < (int)COUNT_OF(numbers) ? numbers[encoded] : encoded;
}

static void push(struct instruction *instruction, int reg)
{
    instruction_add(instruction, EFFECT_STORE, reg, X86_RSP, -8);
    instruction_add(instruction, EFFECT_SET, X86_RSP, X86_RSP, -8);
}

static void pop(struct instruction *instruction, int reg)
{
    instruction_add(instruction, EFFECT_SET, X86_RSP, X86_RSP, 8);
    instruction_add(instruction, EFFECT_LOAD, reg, X86_RSP, -8);
}

static bool has_simple_operand(const struct x86_encoding *encoding)
{
    return encoding->wide && encoding->index == X86_NO_OPERAND &&
           dwarf(encoding->rm) != NO_REGISTER;
}

static void decode_move(const struct x86_encoding *encoding, struct instruction *instruction)
{
    int reg = dwarf(encoding->reg);
    int rm = dwarf(encoding->rm);
    bool to_operand = encoding->opcode == 0x89;
    bool is_lea = encoding->opcode == 0x8d;
    if (to_operand && encoding->in_memory) {
        if (has_simple_operand(encoding))
            instruction_add(instruction, EFFECT_STORE, reg, rm, encoding->displacement);
    } else if (!has_simple_operand(encoding) || reg == NO_REGISTER) {
        instruction_add(instruction, EFFECT_FORGET, to_operand ? rm : reg, NO_REGISTER, 0);
    } else if (to_operand) {
        instruction_add(instruction, EFFECT_SET, rm, reg, 0);
    } else {
        instruction_add(instruction, encoding->in_memory && !is_lea ? EFFECT_LOAD : EFFECT_SET, reg,
                        rm, encoding->displacement);
    }
}

static void decode_arithmetic(const struct x86_encoding *encoding, struct instruction *instruction)
{
    enum {
        ADD = 0,
        AND = 4,
        SUB = 5,
        CMP = 7
    };
    bool by_constant = encoding->opcode >= 0x80;
    int operation = by_constant ? encoding->reg & 7 : encoding->opcode >> 3;
    bool into_reg = !by_constant && (encoding->opcode & 2);
    int reg = dwarf(into_reg ? encoding->reg : encoding->rm);
    if (!encoding->wide || !(encoding->opcode & 1) || (encoding->in_memory && !into_reg) ||
        reg == NO_REGISTER)
        return;
    if (by_constant && (operation == ADD || operation == SUB))
        instruction_add(instruction, EFFECT_SET, reg, reg,
                        operation == ADD ? encoding->immediate : -encoding->immediate);
    else if (by_constant && operation == AND)
        instruction_add(instruction, EFFECT_MASK, reg, reg, encoding->immediate);
    else if (reg == X86_RSP && operation != CMP)
        instruction_add(instruction, EFFECT_ADJUST, reg, NO_REGISTER, 0);
}

static void decode_group_five(const struct x86_encoding *encoding, struct instruction *instruction)
{
    enum {
        INCREMENT = 0,
        DECREMENT = 1,
        CALL = 2,
        JUMP = 4,
        PUSH = 6
    };
    int operation = encoding->reg & 7;
    int rm = dwarf(encoding->rm);
    if (operation == CALL) {
        instruction->flow = FLOW_CALL;
    } else if (operation == PUSH) {
        push(instruction, encoding->in_memory ? NO_REGISTER : rm);
    } else if (operation == JUMP && encoding->in_memory) {
        instruction->flow = encoding->index == X86_NO_OPERAND ? FLOW_JUMP_MEMORY : FLOW_DISPATCH;
    } else if (operation == JUMP) {
        instruction->flow = FLOW_JUMP_REGISTER;
        instruction->reg = rm;
    } else if (operation != INCREMENT && operation != DECREMENT) {
        instruction->flow = FLOW_TRAP;
    }
}

/* APX moves two registers at once. Their values are not followed, but sp is. */
static void decode_pair(const struct x86_encoding *encoding, struct instruction *instruction)
{
    if (!encoding->in_memory && encoding->opcode == 0xff && (encoding->reg & 7) == 6)
        instruction_add(instruction, EFFECT_SET, X86_RSP, X86_RSP, -16);
    else if (!encoding->in_memory && encoding->opcode == 0x8f)
        instruction_add(instruction, EFFECT_SET, X86_RSP, X86_RSP, 16);
}

static void decode_one_byte(const struct x86_encoding *encoding, struct instruction *instruction)
{
    switch (encoding->opcode) {
    case 0x50 ... 0x57:
        push(instruction, dwarf(encoding->opcode_register));
        break;
    case 0x58 ... 0x5f:
        pop(instruction, dwarf(encoding->opcode_register));
        break;
    case 0x68:
    case 0x6a:
    case 0x9c:
        push(instruction, NO_REGISTER);
        break;
    case 0x8f:
    case 0x9d:
        pop(instruction, NO_REGISTER);
        break;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
        instruction->flow = FLOW_BRANCH;
        break;
    case 0x00 ... 0x3f:
    case 0x81:
    case 0x83:
        decode_arithmetic(encoding, instruction);
        break;
    case 0x89:
    case 0x8b:
    case 0x8d:
        decode_move(encoding, instruction);
        break;
    case 0xb8 ... 0xbf:
        instruction_add(instruction, EFFECT_SET, dwarf(encoding->opcode_register), NO_REGISTER,
                        encoding->wide ? encoding->immediate : (uint32_t)encoding->immediate);
        break;
    case 0xc3:
        instruction->flow = FLOW_RETURN;
        break;
    case 0xc8: /* enter */
        instruction_add(instruction, EFFECT_ADJUST, X86_RSP, NO_REGISTER, 0);
        break;
    case 0xc9:
        instruction->flow = FLOW_LEAVE;
        instruction_add(instruction, EFFECT_SET, X86_RSP, X86_RBP, 0);
        pop(instruction, X86_RBP);
        break;
    case 0xe8:
        if (encoding->immediate == 0) /* a way to push the pc */
            push(instruction, NO_REGISTER);
        else
            instruction->flow = FLOW_CALL;
        break;
    case 0xe9:
    case 0xeb:
        instruction->flow = FLOW_JUMP;
        break;
    case 0xc2:
    case 0xcc:
    case 0xf4:
        instruction->flow = FLOW_TRAP;
        break;
    case 0xff:
        decode_group_five(encoding, instruction);
        break;
    default:
        break;
    }
}

static void set_target(const struct x86_encoding *encoding, uint64_t next,
                       struct instruction *instruction)
{
    enum flow flow = instruction->flow;
    if (flow != FLOW_BRANCH && flow != FLOW_JUMP && flow != FLOW_JUMP_MEMORY && flow != FLOW_CALL)
        return;
    if (encoding->opcode != 0xff)
        instruction->target = next + (uint64_t)encoding->immediate;
    else if (encoding->pc_relative)
        instruction->target_pointer = next + (uint64_t)encoding->displacement;
}

bool x86_decode(struct span code, uint64_t address, struct instruction *instruction)
{
    struct x86_encoding encoding;
    bool valid = x86_split(code, &encoding);
    instruction_start(instruction, valid ? encoding.size : 0);
    if (!valid || (encoding.vector && encoding.map != 4))
        return valid;
    if (encoding.map == 0)
        decode_one_byte(&encoding, instruction);
    else if (encoding.map == 4)
        decode_pair(&encoding, instruction);
    else if (encoding.map == 1 && encoding.opcode >> 4 == 8)
        instruction->flow = FLOW_BRANCH;
    else if (encoding.map == 1 && (encoding.opcode == 0x0b || encoding.opcode == 0xff))
        instruction->flow = FLOW_TRAP;
    set_target(&encoding, address + encoding.size, instruction);
    return true;
}

/* JIT compilers reach far targets by movabs $TARGET, %r10; call *%r10. */
static uint64_t far_target(struct span code)
{
    const uint8_t *pair = span_from(code, code.size - 13).bytes;
    bool is_far =
        pair && memcmp(pair, "\x49\xba", 2) == 0 && memcmp(pair + 10, "\x41\xff\xd2", 3) == 0;
    return is_far ? load_u64(pair + 2) : 0;
}

bool x86_call_before(struct span code, uint64_t end, struct instruction *call)
{
    /* The likeliest first, as the end of one call can look like a shorter one. */
    static const uint8_t sizes[] = {5, 6, 2, 3, 4, 7};
    for (size_t i = 0; i < sizeof sizes; i++) {
        x86_decode(span_from(code, code.size - sizes[i]), end - sizes[i], call);
        if (call->flow != FLOW_CALL || call->size != sizes[i])
            continue;
        if (sizes[i] <= 3)
            call->target = far_target(code);
        return true;
    }
    return false;
}
