/* C++ and Rust names, as a person writes them. */
#pragma once

#include "base/arena.h"

struct native_function {
    const char *name;       /* demangled, with parameters where known; NULL if there is no symbol */
    const char *short_name; /* without parameters */
    const char *file;       /* NULL if unknown */
    int line;               /* 0 if unknown */
};

/* Sets both names. A symbol that is not mangled, or would take too much work, stays as it is. */
void demangle_into(struct native_function *function, const char *symbol, struct arena *arena);
