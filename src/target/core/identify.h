/* Tells a core from the other files that a dead JVM leaves, and from anything else. */
#pragma once

#include "arch/cpu.h"
#include "target/core/input.h"

/* The CPU of a core that jpns can read. Otherwise NULL, and the error says what the file is. */
const struct cpu *core_identify(struct core_input *input, struct error *error);
