/* Limits on jpns itself. Deep inside a command, running into one would look like another fault. */
#pragma once

#include "base/error.h"

/* Fails, and names the limit, unless there are the descriptors and memory to start with. */
bool limits_suffice(struct error *error);

/* Calls a function, on a stack of its own if `ulimit -s` is too low for it. */
void call_with_ample_stack(void (*function)(void));
