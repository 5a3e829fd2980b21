#pragma once

/* DWARF register numbers; x0 to x28 are 0 to 28. */
enum {
    AARCH64_FP = 29,
    AARCH64_LR = 30,
    AARCH64_SP = 31,
    AARCH64_REGISTER_COUNT
};
