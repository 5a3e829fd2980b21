/* How HotSpot uses one CPU. Slots are words from fp; registers are DWARF numbers. */
#pragma once

#include "arch/cpu.h"
#include "arch/instruction.h"
#include "vmstructs/layout.h"

/* The same on every CPU. */
enum {
    SLOT_RETURN_ADDRESS = 1,
    SLOT_LINK = 0,
    SLOT_SENDER_SP = -1,
    SLOT_LAST_SP = -2,
    SLOT_METHOD = -3,
};

struct vm_cpu {
    int locals_slot[2]; /* without and with layout.interpreter_has_mirror_slot */
    int call_wrapper_slot;
    int call_stub_slots[REGISTER_LIMIT]; /* where call_stub saves each register; 0 if it does not */

    unsigned fp_vm_register; /* fp as debug information numbers it: twice its encoding */
    int bcp_register;
    int exception_pc_register; /* holds the throwing pc when control passes to a handler */
    /* Holds the caller's sp on entry to the interpreter. */
    int (*sender_sp_register)(const struct vm_layout *layout);

    /* The interpreter keeps sp below all of its expression stack, and callees build over that. */
    bool interpreter_frames_overlap;
    /* At a call into the VM, a stub's sp may be below its frame. */
    bool stubs_push_around_calls;
    bool zgc_inverts_remap_bits;
    /* What a compiled method's entry barrier compares with, or 0. May be NULL. */
    uint32_t (*entry_barrier_guard)(const uint8_t *code, size_t size);
};

#define VM_CPU_NAMED(name) vm_cpu_##name
extern const struct vm_cpu EACH_CPU(VM_CPU_NAMED);

const struct vm_cpu *vm_cpu_for(const struct cpu *cpu);

static inline uint64_t slot_address(uint64_t fp, int64_t slot)
{
    return fp + 8 * (uint64_t)slot;
}
