#include "arch/aarch64/registers.h"

#include <elf.h>

#include "arch/cpu.h"
#include "base/bytes.h"

static const char *const names[] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
};

/* ptrace, cores and perf all give x0 to x30, sp and pc, in that order. */
static void decode(const uint8_t *words, struct registers *registers)
{
    *registers = (struct registers){.known = UINT32_MAX};
    memcpy(registers->value, words, sizeof registers->value);
    registers->pc = load_u64(words + sizeof registers->value);
}

const struct cpu cpu_aarch64 = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .sp = AARCH64_SP,
    .fp = AARCH64_FP,
    .link = AARCH64_LR,
    .callee_saved = 0x7ffU << 19,
    .address_mask = (UINT64_C(1) << 48) - 1,
    .register_count = AARCH64_REGISTER_COUNT,
    .register_names = names,
    .register_set_size = sizeof(uint64_t[34]),
    .decode_register_set = decode,
    .perf_register_mask = (UINT64_C(1) << 33) - 1,
    .decode_perf_registers = decode,
};
