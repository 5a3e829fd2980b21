#include "arch/x86_64/encoding.h"

enum {
    LONGEST_INSTRUCTION = 15
};

/*
 * What follows each opcode. m: ModRM; b, w, d: 1, 2 or 4 bytes; z: 2 or 4 by operand size;
 * B, Z: ModRM and then b or z; v: up to 8 by operand size; a: an address; e: 3 bytes;
 * t, T: ModRM, and b or z for `test` alone; p: it is a prefix; x: invalid or an escape.
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "pppppppppppppppp"
                                     "................"
                                     "xxxmppppzZbB...."
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZe.w..bx."
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbbbbbddxb...."
                                     "p.pp..tT......mm";

static const char two_byte_forms[] = "mmmmx.....x.xm.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmxxxxmmmmmmmm"
                                     "......x.xxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "dddddddddddddddd"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBmxx...mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

struct reader {
    struct span code;
    unsigned used;
    bool short_operand;
    bool short_address;
    int reg_high, index_high, rm_high; /* what REX or REX2 adds to each register number */
};

/* Past the end of the code it gives zeros, and `used` shows the excess. */
static int64_t take(struct reader *reader, unsigned size)
{
    uint64_t value = 0;
    span_copy(reader->code, reader->used, &value, size);
    reader->used += size;
    return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

static uint8_t take_byte(struct reader *reader)
{
    return (uint8_t)take(reader, 1);
}

static void apply_rex(struct reader *reader, struct x86_encoding *encoding, unsigned bits)
{
    encoding->wide = bits & 8;
    reader->reg_high = (int)((bits & 4) << 1 | (bits & 0x40) >> 2);
    reader->index_high = (int)((bits & 2) << 2 | (bits & 0x20) >> 1);
    reader->rm_high = (int)((bits & 1) << 3 | (bits & 0x10));
}

static uint8_t take_prefixes(struct reader *reader, struct x86_encoding *encoding)
{
    uint8_t byte;
    while (one_byte_forms[byte = take_byte(reader)] == 'p') {
        apply_rex(reader, encoding, byte >> 4 == 4 ? byte & 15U : 0);
        reader->short_operand |= byte == 0x66;
        reader->short_address |= byte == 0x67;
    }
    return byte;
}

static void take_opcode(struct reader *reader, struct x86_encoding *encoding)
{
    uint8_t byte = take_prefixes(reader, encoding);
    uint8_t payload;
    switch (byte) {
    case 0x0f:
        encoding->opcode = take_byte(reader);
        encoding->map = 1U + (encoding->opcode == 0x38) + 2U * (encoding->opcode == 0x3a);
        if (encoding->map == 1)
            return;
        break;
    case 0xd5: /* REX2 */
        payload = take_byte(reader);
        apply_rex(reader, encoding, payload);
        encoding->map = payload >> 7;
        break;
    case 0xc5: /* two-byte VEX */
        encoding->vector = true;
        encoding->map = 1;
        reader->used++;
        break;
    case 0xc4: /* three-byte VEX */
    case 0x62: /* EVEX */
        encoding->vector = true;
        encoding->map = take_byte(reader) & 7U;
        reader->used += byte == 0x62 ? 2 : 1;
        break;
    default:
        encoding->opcode = byte;
        return;
    }
    encoding->opcode = take_byte(reader);
}

static char form_of(const struct x86_encoding *encoding)
{
    switch (encoding->map) {
    case 0:
        return encoding->vector ? 'x' : one_byte_forms[encoding->opcode];
    case 1:
        return two_byte_forms[encoding->opcode];
    case 3:
        return 'B';
    case 4: /* APX's promoted forms keep their old immediates; double shifts moved here */
        if (encoding->opcode == 0x24 || encoding->opcode == 0x2c)
            return 'B';
        return strchr("BZtT", one_byte_forms[encoding->opcode]) ? one_byte_forms[encoding->opcode]
                                                                : 'm';
    default:
        return 'm';
    }
}

static void take_modrm(struct reader *reader, struct x86_encoding *encoding)
{
    uint8_t modrm = take_byte(reader);
    unsigned mode = modrm >> 6;
    int base = modrm & 7;
    encoding->reg = (modrm >> 3 & 7) | reader->reg_high;
    encoding->in_memory = mode != 3;
    encoding->pc_relative = mode == 0 && base == 5;
    if (encoding->in_memory && base == 4) {
        uint8_t sib = take_byte(reader);
        int index = (sib >> 3 & 7) | reader->index_high;
        encoding->index = index == 4 ? X86_NO_OPERAND : index;
        base = sib & 7;
    }
    bool has_base = mode != 0 || base != 5;
    encoding->rm = has_base ? base | reader->rm_high : X86_NO_OPERAND;
    if (mode == 1)
        encoding->displacement = take(reader, 1);
    else if (mode == 2 || !has_base)
        encoding->displacement = take(reader, 4);
}

static unsigned immediate_size(const struct reader *reader, const struct x86_encoding *encoding,
                               char form)
{
    unsigned full = reader->short_operand && !encoding->wide ? 2 : 4;
    bool is_test = (encoding->reg & 7) < 2;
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
        return full;
    case 'v':
        return encoding->wide ? 8 : full;
    case 'a':
        return reader->short_address ? 4 : 8;
    case 't':
        return is_test;
    case 'T':
        return is_test ? full : 0;
    default:
        return 0;
    }
}

bool x86_split(struct span code, struct x86_encoding *encoding)
{
    code.size = code.size < LONGEST_INSTRUCTION ? code.size : LONGEST_INSTRUCTION;
    struct reader reader = {.code = code};
    *encoding =
        (struct x86_encoding){.reg = X86_NO_OPERAND, .rm = X86_NO_OPERAND, .index = X86_NO_OPERAND};
    take_opcode(&reader, encoding);
    encoding->opcode_register = (encoding->opcode & 7) | reader.rm_high;
    char form = form_of(encoding);
    if (form == 'x' || form == 'p')
        return false;
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
        take_modrm(&reader, encoding);
    unsigned size = immediate_size(&reader, encoding, form);
    if (size)
        encoding->immediate = take(&reader, size);
    encoding->size = reader.used;
    return reader.used <= code.size;
}
