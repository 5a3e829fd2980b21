/*
 * Answers for libraries whose files are gone, as a pack keeps them. With a stand-in no file is
 * opened, and all else about a library comes from the target's memory.
 */
#pragma once

#include "base/span.h"

struct cfi_entry;
struct module;
struct source_positions;
struct symbol;

/* Each stands in for the function of native/ that has its name. */
struct stand_in {
    bool (*symbol_at)(struct module *module, uint64_t file_address, struct symbol *symbol);
    bool (*find_symbol)(struct module *module, const char *name, bool exports_only,
                        uint64_t *address);
    void (*source_positions)(struct module *module, uint64_t file_address,
                             struct source_positions *positions);
    bool (*cfi_entry_at)(struct module *module, uint64_t file_address, struct cfi_entry *entry);
};
