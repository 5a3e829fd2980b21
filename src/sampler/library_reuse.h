/*
 * Notices a library that was unloaded and replaced by another at the same address. The walker
 * would not, since it meets no strange pc.
 */
#pragma once

#include "stack/walker.h"

enum {
    CONTESTED_LIMIT = 16
};

/* An address at which a library was seen to go. */
struct contested_address {
    uint64_t address;
    uint64_t fingerprint;
};

/* A zeroed one is empty. It serves one inspection. */
struct library_reuse {
    struct map seen; /* by module */
    struct arena arena;
    uint64_t refreshes;
    struct contested_address contested[CONTESTED_LIMIT];
    size_t contests; /* the newest replace the oldest */
};

/*
 * True if every library in the stack is still the one in memory. If not, the inspection's modules
 * were refreshed. A library is looked at once in each `batch`.
 */
bool library_reuse_confirms(struct library_reuse *reuse, struct inspection *inspection,
                            const struct stack *stack, uint64_t batch);

/*
 * Call before a capture. Where libraries keep replacing each other, one that was there before the
 * capture and is confirmed after it was there meanwhile.
 */
void library_reuse_catch_up(struct library_reuse *reuse, struct inspection *inspection);

void library_reuse_free(struct library_reuse *reuse);
