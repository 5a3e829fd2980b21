#include "arch/x86_64/registers.h"
#include "hotspot/vm_cpu.h"

static int sender_sp_register(const struct vm_layout *layout)
{
    (void)layout;
    return X86_R13;
}

/* cmp dword [r15 + disp8], imm32 */
static uint32_t entry_barrier_guard(const uint8_t *code, size_t size)
{
    const uint8_t *compare = memmem(code, size - 5, "\x41\x81\x7f", 3);
    return compare ? load_u32(compare + 4) : 0;
}

const struct vm_cpu vm_cpu_x86_64 = {
    .locals_slot = {-6, -7},
    .call_wrapper_slot = -6,
    .call_stub_slots =
        {[X86_RBX] = -7, [X86_R12] = -8, [X86_R13] = -9, [X86_R14] = -10, [X86_R15] = -11},
    .fp_vm_register = 2 * 5,
    .bcp_register = X86_R13,
    .exception_pc_register = X86_RDX,
    .sender_sp_register = sender_sp_register,
    .entry_barrier_guard = entry_barrier_guard,
};
