/*
 * Notices a library that was unloaded and replaced by another at the same address. The walker
 * would not, since it meets no strange pc.
 */
#pragma once

#include "stack/walker.h"

/* A zeroed one is empty. It serves one inspection. */
struct library_watch {
    struct map seen; /* by module */
    struct arena arena;
    uint64_t refreshes;
};

/*
 * True if every library in the stack is still the one in memory. If not, the inspection's modules
 * were refreshed, and the stack must be walked again. A library is looked at once in each `batch`.
 */
bool library_watch_confirms(struct library_watch *watch, struct inspection *inspection,
                            const struct stack *stack, uint64_t batch);

void library_watch_free(struct library_watch *watch);
