#pragma once

#include "arch/cpu.h"
#include "base/span.h"

enum {
    AARCH64_CALL_COUNT = 292
};

extern const uint8_t aarch64_call_kinds[AARCH64_CALL_COUNT];
bool aarch64_interrupted_call(const struct registers *registers, struct span code,
                              struct system_call *call);
