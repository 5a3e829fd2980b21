/* Separate debug files. One is used only if its build id or its checksum proves it the right one.
 */
#pragma once

#include "native/module.h"

/* Owned by the module. NULL if there is none. */
struct elf_file *module_debug_file(struct module *module);

/* The file that dwz split from a module's DWARF, which a .gnu_debugaltlink section names. */
struct elf_file *open_shared_debug_file(struct module *module, struct span link);
