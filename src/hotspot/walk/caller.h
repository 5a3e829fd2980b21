/* Finds and checks a frame's caller, for every kind of step. */
#pragma once

#include "hotspot/walk/emulator.h"
#include "hotspot/walk/walk_state.h"

/* Whether a call can come back to this address, in generated or in native code. */
bool is_return_address(struct vm *vm, uint64_t address);

/* Leaves a whole frame, whose last two words are the caller's fp and the return address. */
enum walk_end leave_frame(struct java_walk *walk, uint64_t caller_sp);

/* The caller, as the emulator found it. Each of these checks its return address. */

/* The emulator stands in a whole frame of the blob's fixed size. */
bool caller_of_whole_frame(const struct java_walk *walk, const struct emulator *emulator,
                           const struct blob *blob, struct registers *caller);
/* The emulator stands at a return, or at a jump that leaves the code, with no frame left. */
bool caller_at_exit(const struct java_walk *walk, const struct emulator *emulator, enum flow stop,
                    struct registers *caller);
/* The emulator stands at the jump to an exception handler in the caller. */
bool caller_at_handler_jump(const struct java_walk *walk, const struct emulator *emulator,
                            struct registers *caller);

/* The emulator stands at a return or a jump into a compiled method's body, but not after a call. */
bool caller_resumed(const struct java_walk *walk, const struct emulator *emulator, enum flow stop,
                    struct registers *caller);

/* Moves the cursor there, keeping the registers in `kept` beside sp and fp. */
void enter_caller(struct java_walk *walk, const struct registers *caller, uint32_t kept);
