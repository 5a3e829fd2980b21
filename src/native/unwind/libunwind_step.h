/* Native steps by libunwind, to check the cached rules against. */
#pragma once

#include "native/module.h"
#include "native/unwind/unwind.h"

/* By the unwind tables alone. Where there is no table, libunwind is not left to guess. */
enum native_step second_opinion_step(struct modules *modules, struct module *module,
                                     const struct snapshot *snapshot, struct cursor *cursor);

/* Accepts NULL. */
void second_opinion_free(struct second_opinion *opinion);
