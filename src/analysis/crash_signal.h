/* Signals in words. */
#pragma once

#include "target/core.h"

/* "SIGSEGV". NULL for a signal that writes no core, and so is no crash. */
const char *crash_signal_name(int number);

/* Whether the CPU raised it at an instruction, rather than some process sending it. */
bool signal_is_fault(const struct signal_info *signal);
bool signal_has_address(const struct signal_info *signal);

/* "SEGV_MAPERR: nothing is mapped there"; NULL for an unknown code. */
const char *signal_cause(const struct signal_info *signal);
