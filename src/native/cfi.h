/* A module's call frame information: .eh_frame, and failing that .debug_frame. */
#pragma once

#include <elfutils/libdw.h>

#include "native/module.h"

/* The row of the table for a file address, for the caller to free before the next call; or NULL. */
Dwarf_Frame *cfi_row_at(struct module *module, uint64_t file_address);

/* The sorted table in .eh_frame_hdr: pairs of 32-bit offsets from `header_address`. */
struct cfi_index {
    uint64_t header_address;
    uint64_t table_address;
    struct span table;
};

/* NULL unless the module has one, in the encoding that all linkers use. */
const struct cfi_index *cfi_index_of(struct module *module);

/* The file addresses of the .eh_frame entry that covers a file address. */
bool cfi_function_at(struct module *module, uint64_t file_address, uint64_t *start, uint64_t *end);

/* One function's part of .eh_frame, as a section of its own: its CIE, and then its FDE. */
struct cfi_entry {
    uint64_t start, end; /* of the function */
    uint64_t address;    /* of the section, such that the FDE is at its own */
    struct span section; /* lasts as long as the module */
};

bool cfi_entry_at(struct module *module, uint64_t file_address, struct cfi_entry *entry);
