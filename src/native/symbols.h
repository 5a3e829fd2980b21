/* A module's symbols, from the best tables that it or its debug file has. */
#pragma once

#include "native/module.h"
#include "native/symbol_table.h"

/* Addresses are file addresses. */
bool module_symbol_at(struct module *module, uint64_t file_address, struct symbol *symbol);
/* Accepts NULL. */
void module_symbols_free(struct module_symbols *symbols);
