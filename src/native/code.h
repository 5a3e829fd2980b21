/* Questions that only the target's machine code answers. Addresses are the target's. */
#pragma once

#include "native/machine.h"
#include "native/module.h"

bool code_is_signal_return(struct modules *modules, uint64_t address);
/* Whether a return address lies in a program's entry point, or where clone starts a thread. */
bool code_is_first_frame(struct module *module, uint64_t address);
