/* What unwinding needs to know about a CPU's instructions and signal frames. */
#pragma once

#include "arch/cpu.h"
#include "arch/native_instruction.h"

enum {
    CODE_WINDOW = 24
};

/* The code on both sides of an address. What could not be read is left out. */
struct code_window {
    uint64_t address;
    struct span before; /* ends at the address */
    struct span after;
    uint8_t storage[2 * CODE_WINDOW];
};

struct machine {
    bool (*decode)(struct span code, uint64_t address, struct instruction *instruction);
    /* The call that ends at the window's address, if there is one. */
    bool (*call_before)(const struct code_window *code, struct instruction *call);
    /* The size of the signal trampoline that the code starts with, or 0. */
    size_t (*signal_return_size)(struct span code);
    /* The address follows the call that clone makes on a new thread's stack. */
    bool (*is_thread_start)(const struct code_window *code);
    /*
     * Optional: whether the address is in a linker's stub that leaves the return address in the
     * link register. Linkers write no unwind data for these. `pushed` is what it has put on the
     * stack.
     */
    bool (*is_linker_stub)(const struct code_window *code, int32_t *pushed);
    /* A thread that is interrupted here, inside clone, is the new one and has no frame yet. */
    bool (*is_newborn)(const struct code_window *code, const struct registers *registers);

    /* The siginfo_t and the interrupted registers, relative to sp in the signal trampoline. */
    size_t signal_info_offset;
    size_t signal_registers_offset;
    size_t signal_registers_size;
    void (*decode_signal_registers)(const uint8_t *words, struct registers *registers);
};

extern const struct machine machine_x86_64;
extern const struct machine machine_aarch64;

static inline const struct machine *machine_for(const struct cpu *cpu)
{
    return cpu == &cpu_aarch64 ? &machine_aarch64 : &machine_x86_64;
}
