#include "hotspot/decode_x86_64.h"
#include "hotspot/vm_cpu.h"
#include "target/cpu_x86_64.h"

static int sender_sp_register(const struct vm *vm)
{
    (void)vm;
    return X86_R13;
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
    .decode = x86_decode_effects,
    .ends_with_call = x86_ends_with_call,
};
