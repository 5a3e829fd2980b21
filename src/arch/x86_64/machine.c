#include "arch/machine.h"
#include "arch/x86_64/registers.h"

#define BYTES(literal) ((struct span){(const uint8_t *)(literal), sizeof(literal) - 1})

static bool starts_with(struct span code, struct span pattern)
{
    return span_equal(span_part(code, 0, pattern.size), pattern);
}

static bool contains(struct span code, struct span pattern)
{
    return code.bytes && memmem(code.bytes, code.size, pattern.bytes, pattern.size);
}

static bool is_call(const struct code_window *code, size_t size, struct instruction *call)
{
    return decode_x86_64(span_from(code->before, code->before.size - size), code->address - size,
                         call) &&
           call->size == size && call->flow == FLOW_CALL;
}

/* JIT compilers reach far targets by movabs $TARGET, %r10; call *%r10. */
static uint64_t far_target(const struct code_window *code)
{
    struct span pair = span_from(code->before, code->before.size - 13);
    bool is_far = starts_with(pair, BYTES("\x49\xba")) &&
                  starts_with(span_from(pair, 10), BYTES("\x41\xff\xd2"));
    return is_far ? load_u64(pair.bytes + 2) : 0;
}

static bool call_before(const struct code_window *code, struct instruction *call)
{
    /* The likeliest first, as the end of one call can look like a shorter one. */
    static const uint8_t sizes[] = {5, 6, 2, 3, 4, 7};
    for (size_t i = 0; i < sizeof sizes; i++) {
        if (!is_call(code, sizes[i], call))
            continue;
        if (sizes[i] <= 3)
            call->target = far_target(code);
        return true;
    }
    return false;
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

static void decode_signal_registers(const uint8_t *words, struct registers *registers)
{
    static const uint8_t order[X86_REGISTER_COUNT] = {
        X86_R8,  X86_R9,  X86_R10, X86_R11, X86_R12, X86_R13, X86_R14, X86_R15,
        X86_RDI, X86_RSI, X86_RBP, X86_RBX, X86_RDX, X86_RAX, X86_RCX, X86_RSP,
    };
    registers->known = 0;
    for (size_t i = 0; i < sizeof order; i++)
        register_set(registers, order[i], load_u64(words + 8 * i));
    registers->pc = load_u64(words + 8 * sizeof order);
}

const struct machine machine_x86_64 = {
    .decode = decode_x86_64,
    .call_before = call_before,
    .is_newborn = is_newborn,
    .signal_return_size = signal_return_size,
    .is_thread_start = is_thread_start,
    .signal_info_offset = 304,
    .signal_registers_offset = 40, /* of uc_mcontext in a ucontext_t */
    .signal_registers_size = sizeof(uint64_t[X86_REGISTER_COUNT + 1]),
    .decode_signal_registers = decode_signal_registers,
};
