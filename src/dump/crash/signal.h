/* What a signal's details mean. */
#pragma once

#include "arch/cpu.h"
#include "target/core/core.h"

/* "SIGSEGV". NULL for a signal that writes no core, and so is no crash. */
const char *crash_signal_name(int number);

/* Whether the CPU raised it at an instruction, rather than some process sending it. */
bool signal_is_fault(const struct signal_info *signal);
bool signal_has_address(const struct signal_info *signal);

/* The registers saved in the signal frame whose siginfo_t is at `signal_info`. */
bool interrupted_registers(const struct cpu *cpu, const struct snapshot *snapshot,
                           uint64_t signal_info, struct registers *registers);
