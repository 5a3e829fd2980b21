/* C++ and Rust names, as a person writes them. */
#pragma once

#include "base/arena.h"
#include "native/symbols/describe.h"

/* Sets both names. A symbol that is not mangled, or would take too much work, stays as it is. */
void demangle_into(struct native_function *function, const char *symbol, struct arena *arena);
