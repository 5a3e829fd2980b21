#include "hotspot/meta/bytecode.h"

#include "base/alloc.h"
#include "base/bytes.h"

enum operands {
    PLAIN,
    BYTE,
    SHORT,
    LOCAL,
    INCREMENT,
    BRANCH,
    FAR_BRANCH,
    ELEMENT,
    CONSTANT_1,
    CONSTANT,
    DIMENSIONS,
    OBJECT_1,
    OBJECT,
    FIELD,
    METHOD,
    INTERFACE,
    CALL_SITE,
    WIDE,
    TABLE,
    LOOKUP,
};

struct opcode {
    const char *name;
    enum operands operands;
};

/* clang-format off */
static const struct opcode opcodes[256] = {
    {"nop", PLAIN}, {"aconst_null", PLAIN}, {"iconst_m1", PLAIN}, {"iconst_0", PLAIN},
    {"iconst_1", PLAIN}, {"iconst_2", PLAIN}, {"iconst_3", PLAIN}, {"iconst_4", PLAIN},
    {"iconst_5", PLAIN}, {"lconst_0", PLAIN}, {"lconst_1", PLAIN}, {"fconst_0", PLAIN},
    {"fconst_1", PLAIN}, {"fconst_2", PLAIN}, {"dconst_0", PLAIN}, {"dconst_1", PLAIN},
    {"bipush", BYTE}, {"sipush", SHORT}, {"ldc", CONSTANT_1}, {"ldc_w", CONSTANT},
    {"ldc2_w", CONSTANT}, {"iload", LOCAL}, {"lload", LOCAL}, {"fload", LOCAL}, {"dload", LOCAL},
    {"aload", LOCAL}, {"iload_0", PLAIN}, {"iload_1", PLAIN}, {"iload_2", PLAIN},
    {"iload_3", PLAIN}, {"lload_0", PLAIN}, {"lload_1", PLAIN}, {"lload_2", PLAIN},
    {"lload_3", PLAIN}, {"fload_0", PLAIN}, {"fload_1", PLAIN}, {"fload_2", PLAIN},
    {"fload_3", PLAIN}, {"dload_0", PLAIN}, {"dload_1", PLAIN}, {"dload_2", PLAIN},
    {"dload_3", PLAIN}, {"aload_0", PLAIN}, {"aload_1", PLAIN}, {"aload_2", PLAIN},
    {"aload_3", PLAIN}, {"iaload", PLAIN}, {"laload", PLAIN}, {"faload", PLAIN}, {"daload", PLAIN},
    {"aaload", PLAIN}, {"baload", PLAIN}, {"caload", PLAIN}, {"saload", PLAIN}, {"istore", LOCAL},
    {"lstore", LOCAL}, {"fstore", LOCAL}, {"dstore", LOCAL}, {"astore", LOCAL}, {"istore_0", PLAIN},
    {"istore_1", PLAIN}, {"istore_2", PLAIN}, {"istore_3", PLAIN}, {"lstore_0", PLAIN},
    {"lstore_1", PLAIN}, {"lstore_2", PLAIN}, {"lstore_3", PLAIN}, {"fstore_0", PLAIN},
    {"fstore_1", PLAIN}, {"fstore_2", PLAIN}, {"fstore_3", PLAIN}, {"dstore_0", PLAIN},
    {"dstore_1", PLAIN}, {"dstore_2", PLAIN}, {"dstore_3", PLAIN}, {"astore_0", PLAIN},
    {"astore_1", PLAIN}, {"astore_2", PLAIN}, {"astore_3", PLAIN}, {"iastore", PLAIN},
    {"lastore", PLAIN}, {"fastore", PLAIN}, {"dastore", PLAIN}, {"aastore", PLAIN},
    {"bastore", PLAIN}, {"castore", PLAIN}, {"sastore", PLAIN}, {"pop", PLAIN}, {"pop2", PLAIN},
    {"dup", PLAIN}, {"dup_x1", PLAIN}, {"dup_x2", PLAIN}, {"dup2", PLAIN}, {"dup2_x1", PLAIN},
    {"dup2_x2", PLAIN}, {"swap", PLAIN}, {"iadd", PLAIN}, {"ladd", PLAIN}, {"fadd", PLAIN},
    {"dadd", PLAIN}, {"isub", PLAIN}, {"lsub", PLAIN}, {"fsub", PLAIN}, {"dsub", PLAIN},
    {"imul", PLAIN}, {"lmul", PLAIN}, {"fmul", PLAIN}, {"dmul", PLAIN}, {"idiv", PLAIN},
    {"ldiv", PLAIN}, {"fdiv", PLAIN}, {"ddiv", PLAIN}, {"irem", PLAIN}, {"lrem", PLAIN},
    {"frem", PLAIN}, {"drem", PLAIN}, {"ineg", PLAIN}, {"lneg", PLAIN}, {"fneg", PLAIN},
    {"dneg", PLAIN}, {"ishl", PLAIN}, {"lshl", PLAIN}, {"ishr", PLAIN}, {"lshr", PLAIN},
    {"iushr", PLAIN}, {"lushr", PLAIN}, {"iand", PLAIN}, {"land", PLAIN}, {"ior", PLAIN},
    {"lor", PLAIN}, {"ixor", PLAIN}, {"lxor", PLAIN}, {"iinc", INCREMENT}, {"i2l", PLAIN},
    {"i2f", PLAIN}, {"i2d", PLAIN}, {"l2i", PLAIN}, {"l2f", PLAIN}, {"l2d", PLAIN}, {"f2i", PLAIN},
    {"f2l", PLAIN}, {"f2d", PLAIN}, {"d2i", PLAIN}, {"d2l", PLAIN}, {"d2f", PLAIN}, {"i2b", PLAIN},
    {"i2c", PLAIN}, {"i2s", PLAIN}, {"lcmp", PLAIN}, {"fcmpl", PLAIN}, {"fcmpg", PLAIN},
    {"dcmpl", PLAIN}, {"dcmpg", PLAIN}, {"ifeq", BRANCH}, {"ifne", BRANCH}, {"iflt", BRANCH},
    {"ifge", BRANCH}, {"ifgt", BRANCH}, {"ifle", BRANCH}, {"if_icmpeq", BRANCH},
    {"if_icmpne", BRANCH}, {"if_icmplt", BRANCH}, {"if_icmpge", BRANCH}, {"if_icmpgt", BRANCH},
    {"if_icmple", BRANCH}, {"if_acmpeq", BRANCH}, {"if_acmpne", BRANCH}, {"goto", BRANCH},
    {"jsr", BRANCH}, {"ret", LOCAL}, {"tableswitch", TABLE}, {"lookupswitch", LOOKUP},
    {"ireturn", PLAIN}, {"lreturn", PLAIN}, {"freturn", PLAIN}, {"dreturn", PLAIN},
    {"areturn", PLAIN}, {"return", PLAIN}, {"getstatic", FIELD}, {"putstatic", FIELD},
    {"getfield", FIELD}, {"putfield", FIELD}, {"invokevirtual", METHOD}, {"invokespecial", METHOD},
    {"invokestatic", METHOD}, {"invokeinterface", INTERFACE}, {"invokedynamic", CALL_SITE},
    {"new", CONSTANT}, {"newarray", ELEMENT}, {"anewarray", CONSTANT}, {"arraylength", PLAIN},
    {"athrow", PLAIN}, {"checkcast", CONSTANT}, {"instanceof", CONSTANT}, {"monitorenter", PLAIN},
    {"monitorexit", PLAIN}, {"wide", WIDE}, {"multianewarray", DIMENSIONS}, {"ifnull", BRANCH},
    {"ifnonnull", BRANCH}, {"goto_w", FAR_BRANCH}, {"jsr_w", FAR_BRANCH},
    {NULL, PLAIN}, /* breakpoint */
    /* HotSpot's own. One that fuses several instructions leaves the later ones in place. */
    {"getfield", FIELD}, {"getfield", FIELD}, {"getfield", FIELD}, {"getfield", FIELD},
    {"getfield", FIELD}, {"getfield", FIELD}, {"getfield", FIELD}, {"getfield", FIELD},
    {"putfield", FIELD}, {"putfield", FIELD}, {"putfield", FIELD}, {"putfield", FIELD},
    {"putfield", FIELD}, {"putfield", FIELD}, {"putfield", FIELD}, {"putfield", FIELD},
    {"putfield", FIELD}, {"aload_0", PLAIN}, {"aload_0", PLAIN}, {"aload_0", PLAIN},
    {"aload_0", PLAIN}, {"iload", LOCAL}, {"iload", LOCAL}, {"iload", LOCAL},
    {"invokevirtual", METHOD}, {"lookupswitch", LOOKUP}, {"lookupswitch", LOOKUP},
    {"ldc", OBJECT_1}, {"ldc_w", OBJECT}, {"return", PLAIN}, {"invokevirtual", METHOD},
    {"getfield", FIELD}, {"putfield", FIELD}, {"aload_0", PLAIN}, {"iload", LOCAL},
};

static const uint8_t fixed_lengths[] = {
    [PLAIN] = 1, [BYTE] = 2, [SHORT] = 3, [LOCAL] = 2, [INCREMENT] = 3, [BRANCH] = 3,
    [FAR_BRANCH] = 5, [ELEMENT] = 2, [CONSTANT_1] = 2, [CONSTANT] = 3, [DIMENSIONS] = 4,
    [OBJECT_1] = 2, [OBJECT] = 3, [FIELD] = 3, [METHOD] = 3, [INTERFACE] = 5, [CALL_SITE] = 5,
    [WIDE] = 4, [TABLE] = 1, [LOOKUP] = 1,
};

static const char *const element_types[] = {
    [4] = "boolean", "char", "float", "double", "byte", "short", "int", "long",
};
/* clang-format on */

static uint16_t big_u16(const uint8_t *bytes)
{
    return __builtin_bswap16(load_u16(bytes));
}

static long big_s32(const uint8_t *bytes)
{
    return (int32_t)__builtin_bswap32(load_u32(bytes));
}

/* Rewritten indexes are in the machine's byte order; all else is big-endian. */
static struct bytecode with_constant(enum operands operands, const uint8_t *bytes)
{
    size_t length = fixed_lengths[operands];
    switch (operands) {
    case CONSTANT_1:
        return (struct bytecode){length, POOL_ITSELF, bytes[0]};
    case CONSTANT:
    case DIMENSIONS:
        return (struct bytecode){length, POOL_ITSELF, big_u16(bytes)};
    case OBJECT_1:
        return (struct bytecode){length, POOL_OBJECTS, bytes[0]};
    case OBJECT:
        return (struct bytecode){length, POOL_OBJECTS, load_u16(bytes)};
    case FIELD:
        return (struct bytecode){length, POOL_FIELDS, load_u16(bytes)};
    case METHOD:
    case INTERFACE:
        return (struct bytecode){length, POOL_METHODS, load_u16(bytes)};
    case CALL_SITE: {
        /* Older releases store the complement. */
        uint32_t index = load_u32(bytes);
        return (struct bytecode){length, POOL_CALL_SITES, index >> 31 ? ~index : index};
    }
    default:
        return (struct bytecode){length, POOL_NONE, 0};
    }
}

static void add_operands(struct text *text, enum operands operands, const uint8_t *bytes, long bci)
{
    if (operands == BYTE)
        text_printf(text, " %d", (int8_t)bytes[0]);
    else if (operands == SHORT)
        text_printf(text, " %d", (int16_t)big_u16(bytes));
    else if (operands == LOCAL)
        text_printf(text, " %u", bytes[0]);
    else if (operands == INCREMENT)
        text_printf(text, " %u, %d", bytes[0], (int8_t)bytes[1]);
    else if (operands == BRANCH)
        text_printf(text, " %ld", bci + (int16_t)big_u16(bytes));
    else if (operands == FAR_BRANCH)
        text_printf(text, " %ld", bci + big_s32(bytes));
    else if (operands == DIMENSIONS)
        text_printf(text, " %u,", bytes[2]);
    else if (operands == ELEMENT && bytes[0] < COUNT_OF(element_types) && element_types[bytes[0]])
        text_printf(text, " %s", element_types[bytes[0]]);
}

/* These two give the instruction's length, or 0. */
static size_t add_wide(struct text *text, const uint8_t *start, size_t room)
{
    const struct opcode *widened = &opcodes[start[1]];
    if (widened->operands != LOCAL && (widened->operands != INCREMENT || room < 6))
        return 0;
    text_printf(text, "%s_w %u", widened->name, big_u16(start + 2));
    if (widened->operands == LOCAL)
        return 4;
    text_printf(text, ", %d", (int16_t)big_u16(start + 4));
    return 6;
}

static size_t add_switch(struct text *text, const uint8_t *code, size_t size, size_t bci)
{
    bool dense = opcodes[code[bci]].operands == TABLE;
    size_t header = (bci + 4) & ~(size_t)3;
    size_t cases = header + (dense ? 12 : 8), case_size = dense ? 4 : 8;
    if (cases > size)
        return 0;
    long first = big_s32(code + header + 4);
    long count = dense ? big_s32(code + header + 8) - first + 1 : first;
    if (count < 0 || (size_t)count > (size - cases) / case_size)
        return 0;
    text_printf(text, "%s { ", opcodes[code[bci]].name);
    const uint8_t *entry = code + cases;
    for (long i = 0; i < count; i++, entry += case_size)
        text_printf(text, "%ld: %ld, ", dense ? first + i : big_s32(entry),
                    (long)bci + big_s32(entry + case_size - 4));
    text_printf(text, "default: %ld }", (long)bci + big_s32(code + header));
    return (size_t)(entry - code) - bci;
}

bool bytecode_decode(const uint8_t *code, size_t size, size_t bci, struct bytecode *instruction,
                     struct text *text)
{
    if (bci >= size)
        return false;
    const struct opcode *opcode = &opcodes[code[bci]];
    if (!opcode->name || fixed_lengths[opcode->operands] > size - bci)
        return false;
    *instruction = with_constant(opcode->operands, code + bci + 1);
    if (opcode->operands == WIDE) {
        instruction->length = add_wide(text, code + bci, size - bci);
    } else if (opcode->operands == TABLE || opcode->operands == LOOKUP) {
        instruction->length = add_switch(text, code, size, bci);
    } else {
        text_add(text, opcode->name);
        add_operands(text, opcode->operands, code + bci + 1, (long)bci);
    }
    return instruction->length > 0;
}
