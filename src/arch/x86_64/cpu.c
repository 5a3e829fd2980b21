#include <elf.h>
#include <stdlib.h>

#include "arch/x86_64/calls.h"
#include "arch/x86_64/decode.h"
#include "arch/x86_64/registers.h"

#define BYTES(literal) ((struct span){(const uint8_t *)(literal), sizeof(literal) - 1})

static const char *const register_names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi",
                                             "rbp", "rsp", "r8",  "r9",  "r10", "r11",
                                             "r12", "r13", "r14", "r15"};

/* `order` gives the word that holds each register, and then the pc's. */
static void decode(const uint8_t *words, const size_t *order, struct registers *registers)
{
    *registers = (struct registers){.pc = load_u64(words + 8 * order[X86_REGISTER_COUNT])};
    for (int i = 0; i < X86_REGISTER_COUNT; i++)
        register_set(registers, i, load_u64(words + 8 * order[i]));
}

static void decode_register_set(const uint8_t *set, struct registers *registers)
{
    static const size_t order[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
    decode(set, order, registers);
    registers->call_entered = (uint32_t)load_u64(set + sizeof(uint64_t[15])) + 1; /* orig_rax */
}

static void decode_perf_registers(const uint8_t *words, struct registers *registers)
{
    static const size_t order[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
    decode(words, order, registers);
}

static void decode_signal_registers(const uint8_t *words, struct registers *registers)
{
    static const size_t order[] = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16};
    decode(words, order, registers);
}

static bool starts_with(struct span code, struct span pattern)
{
    return span_equal(span_part(code, 0, pattern.size), pattern);
}

static bool contains(struct span code, struct span pattern)
{
    return code.bytes && memmem(code.bytes, code.size, pattern.bytes, pattern.size);
}

/* mov $SYS_rt_sigreturn, %rax or %eax; syscall */
static size_t signal_return_size(struct span code)
{
    struct span wide = BYTES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05");
    struct span narrow = BYTES("\xb8\x0f\0\0\0\x0f\x05");
    if (starts_with(code, wide))
        return wide.size;
    return starts_with(code, narrow) ? narrow.size : 0;
}

/* syscall; ... xor %ebp, %ebp; ... call *REGISTER; ... mov $SYS_exit, %eax or %al; syscall */
static bool is_thread_start(const struct code_window *code)
{
    struct span call = span_from(code->before, code->before.size - 2);
    return call.bytes && call.bytes[0] == 0xff && (call.bytes[1] & 0xf8) == 0xd0 &&
           contains(code->before, BYTES("\x31\xed")) &&
           (contains(code->after, BYTES("\xb8\x3c\0\0\0\x0f\x05")) ||
            contains(code->after, BYTES("\xb0\x3c\x0f\x05")));
}

static bool is_newborn(const struct code_window *code, const struct registers *registers)
{
    return register_known(registers, X86_RAX) && registers->value[X86_RAX] == 0 &&
           contains(code->before, BYTES("\x0f\x05")) &&
           contains(span_part(code->after, 0, 12), BYTES("\x31\xed"));
}

static uint64_t operand_address(const char *mnemonic, const char *operands, uint64_t next)
{
    const char *relative = strstr(operands, "[rip ");
    if (relative) {
        const char *sign = relative + strlen("[rip ");
        uint64_t distance = strtoull(sign + 1, NULL, 0);
        return *sign == '-' ? next - distance : next + distance;
    }
    const char *last = strrchr(operands, ' ');
    if (mnemonic[0] == 'j' || strcmp(mnemonic, "call") == 0)
        return strtoull(operands, NULL, 0);
    return last && strcmp(mnemonic, "movabs") == 0 ? strtoull(last, NULL, 0) : 0;
}

const struct cpu cpu_x86_64 = {
    "x86-64",
    EM_X86_64,
    X86_RSP,
    X86_RBP,
    NO_REGISTER,                                     /* link */
    1U << X86_RBX | 1U << X86_RBP | 0xfU << X86_R12, /* callee_saved */
    UINT64_MAX,                                      /* address_mask */
    128,                                             /* red_zone */
    X86_REGISTER_COUNT,
    register_names,
    sizeof(uint64_t[27]), /* register_set_size */
    decode_register_set,
    0xff01ff, /* perf_register_mask */
    decode_perf_registers,
    304, /* signal_info_offset */
    40,  /* signal_registers_offset: that of uc_mcontext in a ucontext_t */
    sizeof(uint64_t[X86_REGISTER_COUNT + 1]),
    decode_signal_registers,
    x86_decode,
    x86_call_before,
    signal_return_size,
    is_thread_start,
    is_newborn,
    NULL,   /* is_linker_stub */
    3,      /* CS_ARCH_X86 */
    1 << 3, /* CS_MODE_64 */
    1,      /* instruction_alignment */
    operand_address,
    x86_call_kinds,
    X86_CALL_COUNT,
    x86_interrupted_call,
    {X86_RDI, X86_RSI, X86_RDX}, /* arguments */
    8,                           /* breakpoint_size */
};
