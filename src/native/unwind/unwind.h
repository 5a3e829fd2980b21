/* One step from a native frame to its caller. */
#pragma once

#include "native/modules.h"

enum native_step {
    NATIVE_STEPPED,
    NATIVE_STEPPED_BY_GUESS, /* a validated scan found the caller */
    NATIVE_STEPPED_SIGNAL,   /* through a signal frame: sp may now be on another stack */
    NATIVE_ROOT,             /* this is the thread's first frame */
    NATIVE_NO_UNWIND_DATA,
    NATIVE_UNKNOWN_REGISTER,
    NATIVE_STACK_NOT_COPIED,
};

/*
 * `module` holds the cursor's pc. A failed step leaves the cursor as it was. After a step, only
 * sp and the callee-saved registers that could be recovered are known, unless it crossed a signal
 * frame, which restores all registers and sets `interrupted`.
 */
enum native_step native_step(struct modules *modules, struct module *module,
                             const struct snapshot *snapshot, struct cursor *cursor);
