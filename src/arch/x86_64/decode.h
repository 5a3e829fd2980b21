#pragma once

#include <stdbool.h>

#include "arch/instruction.h"

/* As struct vm_cpu describes them. */
void x86_decode_effects(const uint8_t *code, uint64_t pc, struct instruction *instruction);
bool x86_ends_with_call(const uint8_t *code);
