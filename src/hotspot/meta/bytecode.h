/* Decodes Java bytecodes, undoing the interpreter's rewriting of them. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* When a class is linked, most indexes into its constant pool become indexes into side tables. */
enum pool_table {
    POOL_NONE,
    POOL_ITSELF,
    POOL_FIELDS,
    POOL_METHODS,
    POOL_CALL_SITES,
    POOL_OBJECTS,
};

struct bytecode {
    size_t length;
    enum pool_table table;
    uint32_t index; /* into that table */
};

/*
 * Adds the instruction in javap's words, except for its constant. Fails, adding nothing, if it is
 * unknown or cut short, or if a debugger's breakpoint hides it.
 */
bool bytecode_decode(const uint8_t *code, size_t size, size_t bci, struct bytecode *instruction,
                     struct text *text);
