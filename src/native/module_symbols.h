/* A module's symbols, from the best tables that it or its debug file has. */
#pragma once

#include "elf/symbol_table.h"
#include "native/module.h"

/* Lets an idle CPU index them meanwhile, for a module that is sure to be asked. */
void module_prefetch_symbols(struct module *module);

/* Addresses are file addresses. */
bool module_symbol_at(struct module *module, uint64_t file_address, struct symbol *symbol);
/* The name of the function that the loader puts in a slot of the PLT. Empty if unknown. */
struct span module_import_at(struct module *module, uint64_t slot);

/* Run-time addresses by mangled name. The first looks in .dynsym alone, and needs no file. */
bool module_find_export(struct module *module, const char *name, uint64_t *address);
bool module_find_symbol(struct module *module, const char *name, uint64_t *address);
