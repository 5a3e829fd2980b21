#pragma once

#include "arch/instruction.h"

/* As struct cpu describes them. */
bool aarch64_decode(struct span code, uint64_t address, struct instruction *instruction);
bool aarch64_call_before(struct span code, uint64_t end, struct instruction *call);
