/* What the kernel and the ABI say about a CPU. Chosen by the target's ELF machine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    REGISTER_LIMIT = 32,
    NO_REGISTER = -1
};

/* General registers by DWARF number. */
struct registers {
    uint64_t pc;
    uint32_t known; /* one bit for each valid entry of `value` */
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
};

extern const struct cpu cpu_x86_64;
extern const struct cpu cpu_aarch64;

/* NULL for a machine that jpns does not support. */
const struct cpu *cpu_for_machine(uint16_t elf_machine);
