#include "native/machine.h"
#include "target/cpu_aarch64.h"

#define SVC_0 0xd4000001
#define MOV_X8(value) (0xd2800008 | (value) << 5)

enum {
    SYSCALL_EXIT = 93,
    SYSCALL_RT_SIGRETURN = 139,
};

static bool is_system_call(struct span code, uint32_t number)
{
    return code.size >= 8 && load_u32(code.bytes) == MOV_X8(number) &&
           load_u32(code.bytes + 4) == SVC_0;
}

static bool is_signal_return(const struct code_window *code)
{
    return is_system_call(code->after, SYSCALL_RT_SIGRETURN);
}

static bool is_blr(uint32_t instruction)
{
    return (instruction & 0xfffffc1f) == 0xd63f0000;
}

static bool is_thread_start(const struct code_window *code)
{
    struct span call = span_from(code->before, code->before.size - 4);
    return call.bytes && is_blr(load_u32(call.bytes)) && is_system_call(code->after, SYSCALL_EXIT);
}

static void decode_signal_registers(const uint8_t *words, struct registers *registers)
{
    cpu_aarch64.decode_register_set(words, registers);
}

const struct machine machine_aarch64 = {
    .is_signal_return = is_signal_return,
    .is_thread_start = is_thread_start,
    /* A siginfo_t, a ucontext_t up to uc_mcontext, and the fault address. */
    .signal_registers_offset = 128 + 176 + 8,
    .signal_registers_size = sizeof(uint64_t[AARCH64_REGISTER_COUNT + 2]),
    .decode_signal_registers = decode_signal_registers,
};
