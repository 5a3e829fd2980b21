#include <elf.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "arch/aarch64/calls.h"
#include "arch/aarch64/decode.h"
#include "arch/aarch64/registers.h"
#include "base/alloc.h"

#define BR_X16 0xd61f0200
#define PUSH_X16_X30 0xa9bf7bf0 /* in the PLT's first entry, which leads to the loader */
#define SVC_0 0xd4000001
#define MOV_X8(value) (0xd2800008 | (value) << 5)

enum {
    SYSCALL_EXIT = 93,
    SYSCALL_RT_SIGRETURN = 139,
    SYSCALL_CLONE = 220,
    SYSCALL_CLONE3 = 435,
    SYSCALL_NUMBER_REGISTER = 8,
};

static const char *const register_names[] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
};

/* ptrace, cores, perf and signal frames all give x0 to x30, sp and pc, in that order. */
static void decode_registers(const uint8_t *words, struct registers *registers)
{
    *registers = (struct registers){.known = UINT32_MAX};
    memcpy(registers->value, words, sizeof registers->value);
    registers->pc = load_u64(words + sizeof registers->value);
}

static bool is_system_call(struct span code, uint32_t number)
{
    return code.size >= 8 && load_u32(code.bytes) == MOV_X8(number) &&
           load_u32(code.bytes + 4) == SVC_0;
}

static size_t signal_return_size(struct span code)
{
    return is_system_call(code, SYSCALL_RT_SIGRETURN) ? 8 : 0;
}

static bool is_thread_start(const struct code_window *code)
{
    struct instruction call;
    return aarch64_call_before(code->before, code->address, &call) && !call.target &&
           is_system_call(code->after, SYSCALL_EXIT);
}

/* PLT entries and veneers work in x16 and x17 alone. */
static bool is_stub_work(uint32_t word)
{
    bool is_hint = (word & 0xfffff01f) == 0xd503201f;    /* nop, bti, autia1716 */
    bool computes = (word & 0x1c000000) == 0x10000000 || /* adr, adrp, add and mov with constants */
                    (word & 0xff200000) == 0x8b000000 || /* add */
                    (word & 0xffc00000) == 0xf9400000 ||
                    (word & 0xff000000) == 0x58000000; /* ldr */
    return is_hint || (computes && (word & 0x1e) == 16);
}

static bool is_linker_stub(const struct code_window *code, int32_t *pushed)
{
    uint32_t word = 0;
    size_t ahead = 0;
    while (span_copy(code->after, ahead, &word, sizeof word) &&
           (is_stub_work(word) || word == PUSH_X16_X30))
        ahead += sizeof word;
    if ((word & 0xffffffdf) != BR_X16) /* or x17 */
        return false;
    size_t behind = sizeof word;
    while (span_copy(code->before, code->before.size - behind, &word, sizeof word) &&
           is_stub_work(word))
        behind += sizeof word;
    *pushed = word == PUSH_X16_X30 ? 16 : 0;
    return true;
}

static bool is_newborn(const struct code_window *code, const struct registers *registers)
{
    return register_known(registers, 0) && registers->value[0] == 0 &&
           register_known(registers, SYSCALL_NUMBER_REGISTER) &&
           (registers->value[SYSCALL_NUMBER_REGISTER] == SYSCALL_CLONE ||
            registers->value[SYSCALL_NUMBER_REGISTER] == SYSCALL_CLONE3) &&
           code->before.bytes &&
           memmem(code->before.bytes, code->before.size, &(uint32_t){SVC_0}, 4);
}

static uint64_t operand_address(const char *mnemonic, const char *operands, uint64_t next)
{
    (void)next;
    static const char *const relative[] = {"b", "bl", "b.*", "[ct]bz", "[ct]bnz", "adr", "ldr"};
    const char *immediate = strrchr(operands, '#');
    for (size_t i = 0; immediate && !strchr(operands, '[') && i < COUNT_OF(relative); i++)
        if (fnmatch(relative[i], mnemonic, 0) == 0)
            return strtoull(immediate + 1, NULL, 0);
    return 0;
}

const struct cpu cpu_aarch64 = {
    "aarch64",
    EM_AARCH64,
    AARCH64_SP,
    AARCH64_FP,
    AARCH64_LR,
    0x7ffU << 19,            /* callee_saved */
    (UINT64_C(1) << 48) - 1, /* address_mask */
    0,                       /* red_zone */
    AARCH64_REGISTER_COUNT,
    register_names,
    sizeof(uint64_t[34]), /* register_set_size */
    decode_registers,
    (UINT64_C(1) << 33) - 1, /* perf_register_mask */
    decode_registers,
    0,             /* signal_info_offset */
    128 + 176 + 8, /* a siginfo_t, a ucontext_t up to uc_mcontext, and the fault address */
    sizeof(uint64_t[AARCH64_REGISTER_COUNT + 2]),
    decode_registers,
    aarch64_decode,
    aarch64_call_before,
    signal_return_size,
    is_thread_start,
    is_newborn,
    is_linker_stub,
    1, /* CS_ARCH_ARM64 */
    0, /* CS_MODE_LITTLE_ENDIAN */
    4, /* instruction_alignment */
    operand_address,
    aarch64_call_kinds,
    AARCH64_CALL_COUNT,
    aarch64_interrupted_call,
    {0, 1, 2}, /* arguments */
    4,         /* breakpoint_size */
};
