/* One method's activation in a compiled method's scope data. */
#pragma once

#include "vmstructs/unsigned5.h"

enum {
    SCOPE_SIZE_LIMIT = 6 * 5
};

/* Offsets are into the scope data, and 0 means none. */
struct scope {
    uint32_t sender;       /* the scope that this one is inlined into */
    uint32_t method_index; /* into the metadata, counting from 1 */
    int32_t bci;           /* -1 before the first bytecode, while a synchronized method locks */
    uint32_t locals, expressions, monitors;
};

bool scope_decode(struct unsigned5 *stream, struct scope *scope);
