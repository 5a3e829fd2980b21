#include "arch/aarch64/registers.h"
#include "hotspot/vm_cpu.h"

static int sender_sp_register(const struct vm_layout *layout)
{
    return layout->aarch64_sender_sp_register;
}

const struct vm_cpu vm_cpu_aarch64 = {
    .locals_slot = {-6, -8},
    .call_wrapper_slot = -8,
    .call_stub_slots = {[19] = -9, -10, -11, -12, -13, -14, -15, -16, -17, -18},
    .fp_vm_register = 2 * AARCH64_FP,
    .bcp_register = 22,
    .exception_pc_register = 3,
    .sender_sp_register = sender_sp_register,
    .interpreter_frames_overlap = true,
    .stubs_push_around_calls = true,
    .zgc_inverts_remap_bits = true,
};
