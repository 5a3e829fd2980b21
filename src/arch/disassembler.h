/* Machine code as text. Capstone is loaded on first use, so that it costs a dump nothing. */
#pragma once

#include "arch/cpu.h"
#include "base/error.h"

struct machine_instruction {
    size_t size;
    char text[208];
    uint64_t reference; /* the address that it calls, jumps to or loads from; or 0 */
};

/* The error says how to get Capstone. */
struct disassembler *disassembler_open(const struct cpu *cpu, struct error *error);
/* Accepts NULL. */
void disassembler_close(struct disassembler *disassembler);

/* Bytes that are no instruction come as "(bad)". `size` must not be 0. */
void disassemble_one(struct disassembler *disassembler, const uint8_t *code, size_t size,
                     uint64_t address, struct machine_instruction *instruction);
