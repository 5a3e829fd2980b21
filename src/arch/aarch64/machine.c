#include "arch/machine.h"
#include "arch/aarch64/registers.h"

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

static bool is_system_call(struct span code, uint32_t number)
{
    return code.size >= 8 && load_u32(code.bytes) == MOV_X8(number) &&
           load_u32(code.bytes + 4) == SVC_0;
}

static size_t signal_return_size(struct span code)
{
    return is_system_call(code, SYSCALL_RT_SIGRETURN) ? 8 : 0;
}

static bool call_before(const struct code_window *code, struct instruction *call)
{
    return decode_aarch64(span_from(code->before, code->before.size - 4), code->address - 4,
                          call) &&
           call->flow == FLOW_CALL;
}

static bool is_thread_start(const struct code_window *code)
{
    struct instruction call;
    return call_before(code, &call) && !call.target && is_system_call(code->after, SYSCALL_EXIT);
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

static void decode_signal_registers(const uint8_t *words, struct registers *registers)
{
    cpu_aarch64.decode_register_set(words, registers);
}

const struct machine machine_aarch64 = {
    .decode = decode_aarch64,
    .call_before = call_before,
    .is_linker_stub = is_linker_stub,
    .is_newborn = is_newborn,
    .signal_return_size = signal_return_size,
    .is_thread_start = is_thread_start,
    .signal_info_offset = 0,
    /* A siginfo_t, a ucontext_t up to uc_mcontext, and the fault address. */
    .signal_registers_offset = 128 + 176 + 8,
    .signal_registers_size = sizeof(uint64_t[AARCH64_REGISTER_COUNT + 2]),
    .decode_signal_registers = decode_signal_registers,
};
