#pragma once

#include "arch/cpu.h"
#include "base/span.h"

enum {
    X86_CALL_COUNT = 333
};

extern const uint8_t x86_call_kinds[X86_CALL_COUNT];
bool x86_interrupted_call(const struct registers *registers, struct span code,
                          struct system_call *call);
