/* Native steps by libunwind, to check the cached rules against. */
#pragma once

#include "native/modules.h"
#include "native/unwind/step.h"

/* By the unwind tables alone. Where there is no table, libunwind is not left to guess. */
enum native_step libunwind_step(struct modules *modules, struct module *module,
                                const struct snapshot *snapshot, struct cursor *cursor);
