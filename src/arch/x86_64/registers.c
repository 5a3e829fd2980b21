#include "arch/x86_64/registers.h"

#include <elf.h>

#include "arch/cpu.h"
#include "base/bytes.h"

static const char *const names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
                                    "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};

/* `order` gives the word that holds each register, and then the pc's. */
static void decode(const uint8_t *words, const size_t *order, struct registers *registers)
{
    *registers = (struct registers){.pc = load_u64(words + 8 * order[X86_REGISTER_COUNT])};
    for (int i = 0; i < X86_REGISTER_COUNT; i++)
        register_set(registers, i, load_u64(words + 8 * order[i]));
}

static void decode_register_set(const uint8_t *set, struct registers *registers)
{
    static const size_t order[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
    decode(set, order, registers);
}

static void decode_perf_registers(const uint8_t *words, struct registers *registers)
{
    static const size_t order[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
    decode(words, order, registers);
}

const struct cpu cpu_x86_64 = {
    .name = "x86-64",
    .elf_machine = EM_X86_64,
    .sp = X86_RSP,
    .fp = X86_RBP,
    .link = NO_REGISTER,
    .callee_saved = 1U << X86_RBX | 1U << X86_RBP | 0xfU << X86_R12,
    .address_mask = UINT64_MAX,
    .red_zone = 128,
    .register_count = X86_REGISTER_COUNT,
    .register_names = names,
    .register_set_size = sizeof(uint64_t[27]),
    .decode_register_set = decode_register_set,
    .perf_register_mask = 0xff01ff,
    .decode_perf_registers = decode_perf_registers,
};
