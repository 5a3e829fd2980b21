#include "native/instruction.h"
#include "target/cpu_x86_64.h"

/*
 * What follows each opcode. Upper case means a ModRM byte first.
 *   . M  nothing     b B  one byte     z Z  four bytes, or two with an operand-size prefix
 *   w    two bytes   d    four bytes   e    three bytes   a  an address   v  a full operand
 *   G H  as B and Z for test, and as M for the rest of the group
 *   p    it is a prefix   r  REX   s  an escape to another map   x  invalid in 64-bit mode
 */
static const char one_byte_forms[] = "MMMMbzxxMMMMbzxs"
                                     "MMMMbzxxMMMMbzxx"
                                     "MMMMbzpxMMMMbzpx"
                                     "MMMMbzpxMMMMbzpx"
                                     "rrrrrrrrrrrrrrrr"
                                     "................"
                                     "xxsMppppzZbB...."
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBMMMMMMMMMMMM"
                                     "..........x....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.ssBZe.w..bx."
                                     "MMMMxxx.MMMMMMMM"
                                     "bbbbbbbbddxb...."
                                     "p.pp..GH......MM";

static const char two_byte_forms[] = "MMMMx.....x.xM.B"
                                     "MMMMMMMMMMMMMMMM"
                                     "MMMMxxxxMMMMMMMM"
                                     "......x.sxsxxxxx"
                                     "MMMMMMMMMMMMMMMM"
                                     "MMMMMMMMMMMMMMMM"
                                     "MMMMMMMMMMMMMMMM"
                                     "BBBBMMM.MMMMMMMM"
                                     "dddddddddddddddd"
                                     "MMMMMMMMMMMMMMMM"
                                     "...MBMMM...MBMMM"
                                     "MMMMMMMMMMBMMMMM"
                                     "MMBMBBBM........"
                                     "MMMMMMMMMMMMMMMM"
                                     "MMMMMMMMMMMMMMMM"
                                     "MMMMMMMMMMMMMMMM";

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
    /* Register numbers as instructions encode them. */
    ENCODED_RSP = 4,
    ENCODED_RBP = 5,
    BASE_RIP = 16,
    BASE_OTHER,
    MAP_0F3A = 3,
};

struct parts {
    struct span code;
    size_t size; /* beyond the code's if that is cut short */
    bool short_operand, short_address, vector;
    unsigned rex, map, opcode;
    unsigned reg; /* ModRM's middle field, with REX */
    bool direct;  /* the other operand is the register `base`, not memory */
    unsigned base;
    int64_t displacement, immediate;
};

static int64_t take_signed(struct parts *parts, size_t size)
{
    uint64_t value = 0;
    span_copy(parts->code, parts->size, &value, size);
    parts->size += size;
    size_t unused = size ? 64 - 8 * size : 0;
    return (int64_t)(value << unused) >> unused;
}

static unsigned take_byte(struct parts *parts)
{
    return (uint8_t)take_signed(parts, 1);
}

/* 0F, 0F 38 and 0F 3A, and the VEX and EVEX prefixes that stand for them. */
static char take_escaped_opcode(struct parts *parts, unsigned escape)
{
    parts->vector = escape != 0x0f;
    parts->map = escape == 0xc4 || escape == 0x62 ? take_byte(parts) & 7 : 1;
    parts->size += escape == 0x62 ? 2 : parts->vector;
    parts->opcode = take_byte(parts);
    if (!parts->vector && two_byte_forms[parts->opcode] == 's') {
        parts->map = parts->opcode == 0x3a ? MAP_0F3A : 2;
        parts->opcode = take_byte(parts);
    }
    if (parts->map == 1)
        return two_byte_forms[parts->opcode];
    return parts->map == MAP_0F3A ? 'B' : 'M';
}

static char take_opcode(struct parts *parts)
{
    while (parts->size < INSTRUCTION_SIZE_LIMIT) {
        parts->opcode = take_byte(parts);
        char form = one_byte_forms[parts->opcode];
        if (form == 's')
            return take_escaped_opcode(parts, parts->opcode);
        if (form != 'p' && form != 'r')
            return form;
        parts->rex = form == 'r' ? parts->opcode : 0;
        parts->short_operand |= parts->opcode == 0x66;
        parts->short_address |= parts->opcode == 0x67;
    }
    return 'x';
}

static void take_operands(struct parts *parts)
{
    unsigned modrm = take_byte(parts);
    unsigned mode = modrm >> 6;
    unsigned low = modrm & 7;
    parts->reg = (modrm >> 3 & 7) | (parts->rex & REX_R ? 8 : 0);
    parts->direct = mode == 3;
    bool has_sib = !parts->direct && low == ENCODED_RSP;
    bool indexed = false;
    if (has_sib) {
        unsigned sib = take_byte(parts);
        indexed = (sib >> 3 & 7) != ENCODED_RSP || (parts->rex & REX_X);
        low = sib & 7;
    }
    parts->base = indexed ? BASE_OTHER : low | (parts->rex & REX_B ? 8 : 0);
    bool baseless = mode == 0 && low == ENCODED_RBP;
    if (baseless)
        parts->base = has_sib ? BASE_OTHER : BASE_RIP;
    parts->displacement = take_signed(parts, baseless || mode == 2 ? 4 : mode == 1);
}

static size_t immediate_size(const struct parts *parts, char form)
{
    size_t operand = parts->short_operand && !(parts->rex & REX_W) ? 2 : 4;
    bool is_test = (parts->reg & 7) < 2;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'z':
    case 'Z':
        return operand;
    case 'v':
        return parts->rex & REX_W ? 8 : operand;
    case 'a':
        return parts->short_address ? 4 : 8;
    case 'G':
        return is_test;
    case 'H':
        return is_test ? operand : 0;
    default:
        return 0;
    }
}

static enum flow flow_of(const struct parts *parts)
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
static void note_move(struct instruction *instruction, unsigned to, unsigned from, int64_t offset)
{
    if (to == ENCODED_RSP && from == ENCODED_RSP)
        set_effect(instruction, STACK_GROWS, -offset);
    else if (to == ENCODED_RSP)
        set_effect(instruction, from == ENCODED_RBP ? STACK_FROM_FP : STACK_UNFORESEEN, offset);
    else if (to == ENCODED_RBP && from == ENCODED_RSP)
        set_effect(instruction, STACK_SETS_FP, offset);
}

static void note_store(struct instruction *instruction, unsigned encoded, int64_t offset)
{
    static const int low[] = {X86_RAX, X86_RCX, X86_RDX, X86_RBX,
                              X86_RSP, X86_RBP, X86_RSI, X86_RDI};
    instruction->stored_count = 1;
    instruction->stored[0] = encoded < 8 ? low[encoded] : (int)encoded;
    instruction->stored_offset = offset;
}

static void note_arithmetic(const struct parts *parts, struct instruction *instruction)
{
    enum {
        ADD = 0,
        SUB = 5,
        CMP = 7
    };
    bool by_constant = parts->opcode >= 0x80;
    unsigned operation = by_constant ? parts->reg & 7 : parts->opcode >> 3;
    bool into_reg = !by_constant && (parts->opcode & 2);
    bool into_sp =
        into_reg ? parts->reg == ENCODED_RSP : parts->direct && parts->base == ENCODED_RSP;
    if (!into_sp || operation == CMP)
        return;
    if (by_constant && (operation == ADD || operation == SUB))
        set_effect(instruction, STACK_GROWS,
                   operation == SUB ? parts->immediate : -parts->immediate);
    else
        set_effect(instruction, STACK_UNFORESEEN, 0);
}

static void note_stack_effect(const struct parts *parts, struct instruction *instruction)
{
    unsigned opcode = parts->opcode;
    if (opcode >= 0x50 && opcode <= 0x57) {
        set_effect(instruction, STACK_GROWS, 8);
        note_store(instruction, (opcode & 7) | (parts->rex & REX_B ? 8 : 0), 0);
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
               (opcode == 0xff && (parts->reg & 7) == 6)) {
        set_effect(instruction, STACK_GROWS, 8);
    } else if ((opcode >= 0x58 && opcode <= 0x5f) || opcode == 0x8f || opcode == 0x9d) {
        set_effect(instruction, STACK_GROWS, -8);
    } else if (opcode == 0xc9) { /* leave */
        set_effect(instruction, STACK_FROM_FP, 8);
    } else if (opcode == 0xc8) { /* enter */
        set_effect(instruction, STACK_UNFORESEEN, 0);
    } else if (!(parts->rex & REX_W)) {
        return;
    } else if (opcode == 0x81 || opcode == 0x83 || (opcode < 0x40 && (opcode & 5) == 1)) {
        note_arithmetic(parts, instruction);
    } else if (opcode == 0x89 && parts->direct) {
        note_move(instruction, parts->base, parts->reg, 0);
    } else if (opcode == 0x89 && parts->base == ENCODED_RSP) {
        note_store(instruction, parts->reg, parts->displacement);
    } else if (opcode == 0x8b) {
        note_move(instruction, parts->reg, parts->direct ? parts->base : BASE_OTHER, 0);
    } else if (opcode == 0x8d) {
        note_move(instruction, parts->reg, parts->base, parts->displacement);
    }
}

bool decode_x86_64(struct span code, uint64_t address, struct instruction *instruction)
{
    struct parts parts = {.code = code};
    char form = take_opcode(&parts);
    if (form >= 'A' && form <= 'Z')
        take_operands(&parts);
    parts.immediate = take_signed(&parts, immediate_size(&parts, form));
    if (form == 'x' || form == 's' || parts.size > code.size)
        return false;

    *instruction = (struct instruction){.size = parts.size, .flow = flow_of(&parts)};
    uint64_t next = address + parts.size;
    bool transfers = instruction->flow != FLOW_NEXT && instruction->flow != FLOW_END;
    if (transfers && parts.opcode != 0xff)
        instruction->target = next + (uint64_t)parts.immediate;
    else if (transfers && parts.base == BASE_RIP)
        instruction->target_pointer = next + (uint64_t)parts.displacement;
    if (parts.map == 0 && !parts.vector)
        note_stack_effect(&parts, instruction);
    return true;
}
