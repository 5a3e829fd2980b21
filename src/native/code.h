/* Questions that only the target's machine code answers. Addresses are the target's. */
#pragma once

#include "arch/instruction.h"
#include "native/modules.h"

bool code_is_signal_return(struct modules *modules, uint64_t address);
/* The start of the signal trampoline that a frame is in, or 0. */
uint64_t code_signal_return_at(struct module *module, uint64_t pc, bool interrupted);
/* Whether a return address lies in a program's entry point, or where clone starts a thread. */
bool code_is_first_frame(struct module *module, uint64_t address);
bool code_is_linker_stub(struct module *module, uint64_t address, int32_t *pushed);
bool code_is_newborn(struct modules *modules, const struct registers *registers);
/* Whether the code from `pc` on runs straight to a return, and keeps sp, fp and the link. */
bool code_returns_by_link(struct module *module, uint64_t pc);
bool code_is_executable(struct modules *modules, uint64_t address);

/* The call that a return address follows, in a module or in generated code. */
bool code_call_before(struct modules *modules, uint64_t address, struct instruction *call);
bool code_instruction_in(struct module *module, uint64_t address, struct instruction *instruction);
/* Where a call or a jump goes, also through a fixed pointer; 0 if only the run knows. */
uint64_t code_target_of(struct modules *modules, const struct instruction *instruction);

struct function_bounds {
    uint64_t start, end;
};

bool code_function_at(struct module *module, uint64_t address, struct function_bounds *bounds);
