/* Names and source positions for a native address. Strings last as long as the module. */
#pragma once

#include "native/symbols/demangle.h"
#include "native/symbols/source_map.h"

struct native_description {
    uint64_t offset;        /* the address as the file gives it: what addr2line takes */
    uint64_t symbol_offset; /* from the start of the physical function */
    size_t count;           /* at least 1 */
    /* Innermost first. The last is the physical function; the others are inlined into it. */
    struct native_function functions[NATIVE_INLINE_LIMIT];
};

/* A return address is looked up one byte earlier, inside its call. Works for data addresses too. */
void native_describe(struct module *module, uint64_t address, bool is_return_address,
                     struct native_description *description);
