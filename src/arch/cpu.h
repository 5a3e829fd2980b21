/* All that jpns knows of a CPU: its ABI, its instructions, and what the kernel says of it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arch/system_call.h"

enum {
    REGISTER_LIMIT = 32,
    NO_REGISTER = -1
};

/* General registers by DWARF number. */
struct registers {
    uint64_t pc;
    uint32_t known; /* one bit for each valid entry of `value` */
    /* 1 more than the number of the system call, where a register set records that; or 0. */
    uint32_t call_entered;
    uint64_t value[REGISTER_LIMIT];
};

static inline bool register_known(const struct registers *registers, int number)
{
    return number >= 0 && number < REGISTER_LIMIT && (registers->known >> number & 1);
}

static inline void register_set(struct registers *registers, int number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT32_C(1) << number;
}

static inline void register_forget(struct registers *registers, int number)
{
    registers->known &= ~(UINT32_C(1) << number);
}

struct code_window;
struct instruction;
struct span;

/* A port gives the members in order and without names, so the compiler notices a missing one. */
struct cpu {
    const char *name;
    uint16_t elf_machine;
    int sp, fp, link;      /* DWARF numbers; `link` is NO_REGISTER where calls push the pc */
    uint32_t callee_saved; /* the registers that a C function preserves */
    uint64_t address_mask; /* clears the pointer-authentication bits of a return address */
    size_t red_zone;       /* bytes below sp that may hold live data */
    int register_count;
    const char *const *register_names;

    /* The NT_PRSTATUS register set, as ptrace gives it and cores hold it. */
    size_t register_set_size;
    void (*decode_register_set)(const uint8_t *set, struct registers *registers);

    /* perf's sample_regs_user, and the registers that a sample then carries. */
    uint64_t perf_register_mask;
    void (*decode_perf_registers)(const uint8_t *words, struct registers *registers);

    /* The siginfo_t and the interrupted registers, relative to sp in the signal trampoline. */
    size_t signal_info_offset, signal_registers_offset, signal_registers_size;
    void (*decode_signal_registers)(const uint8_t *words, struct registers *registers);

    /* Bytes that are cut short or are no instruction give false, and a trap of size 0. */
    bool (*decode)(struct span code, uint64_t address, struct instruction *instruction);
    /* The call that the code ends with, if there is one. `end` is the address that follows it. */
    bool (*call_before)(struct span code, uint64_t end, struct instruction *call);
    /* The size of the signal trampoline that the code starts with, or 0. */
    size_t (*signal_return_size)(struct span code);
    /* The address follows the call that clone makes on a new thread's stack. */
    bool (*is_thread_start)(const struct code_window *code);
    /* A thread that is interrupted here, inside clone, is the new one and has no frame yet. */
    bool (*is_newborn)(const struct code_window *code, const struct registers *registers);
    /*
     * Whether the address is in a linker's stub that has put `pushed` bytes on the stack and leaves
     * the return address in the link register. NULL where linkers write unwind data for stubs.
     */
    bool (*is_linker_stub)(const struct code_window *code, int32_t *pushed);

    int capstone_architecture, capstone_mode; /* fixed by Capstone's ABI */
    size_t instruction_alignment;
    /* The address in disassembled operands, or 0. `next` follows the instruction. */
    uint64_t (*operand_address)(const char *mnemonic, const char *operands, uint64_t next);

    const uint8_t *call_kinds; /* an enum call_kind for each number; 0 for CALL_OTHER */
    size_t call_kind_count;
    /* The call that a stop or a core dump cut short. `code` is what follows the pc. */
    bool (*interrupted_call)(const struct registers *registers, struct span code,
                             struct system_call *call);

    int arguments[3];       /* the registers that a C function's first arguments come in */
    size_t breakpoint_size; /* perf's bp_len for an instruction */
};

static inline enum call_kind cpu_call_kind(const struct cpu *cpu, int number)
{
    return (size_t)number < cpu->call_kind_count ? cpu->call_kinds[number] : CALL_OTHER;
}

/* A name in this list links only once it has both a cpu_NAME and a vm_cpu_NAME. */
#define EACH_CPU(apply) apply(x86_64), apply(aarch64)

#define CPU_NAMED(name) cpu_##name
extern const struct cpu EACH_CPU(CPU_NAMED);

/* NULL for a machine that jpns does not support. */
const struct cpu *cpu_for_machine(uint16_t elf_machine);
