/* One step from a native frame to its caller. */
#pragma once

#include "native/modules.h"
#include "native/unwind/step.h"

/*
 * `module` holds the cursor's pc. A failed step leaves the cursor as it was. After a step, only
 * sp and the callee-saved registers that could be recovered are known, unless it crossed a signal
 * frame, which restores all registers and sets `interrupted`.
 */
enum native_step native_step(struct modules *modules, struct module *module,
                             const struct snapshot *snapshot, struct cursor *cursor);
