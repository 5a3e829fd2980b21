/* Inlined functions, files and lines from a module's DWARF. */
#pragma once

#include "native/module.h"

enum {
    NATIVE_INLINE_LIMIT = 64
};

struct source_position {
    const char *function; /* mangled where DWARF has that; NULL if unknown */
    const char *file;
    int line;
};

struct source_positions {
    size_t count;            /* 0 if DWARF says nothing about the address */
    uint64_t function_start; /* of the physical function's part that holds the address, or 0 */
    struct source_position items[NATIVE_INLINE_LIMIT]; /* innermost first */
};

/* Loads the DWARF on first use, if --debuginfo allows. Strings last as long as the module. */
void module_source_positions(struct module *module, uint64_t file_address,
                             struct source_positions *positions);
/* Lets an idle CPU inflate the DWARF meanwhile, for a module that is sure to be asked. */
void module_prefetch_sources(struct module *module);
