/* The ELF files mapped into a target. CFI, symbols and DWARF are each loaded on first use. */
#pragma once

#include "target/target.h"

enum debuginfo_level {
    DEBUGINFO_AUTO, /* DWARF that inflates to 16 MB or less */
    DEBUGINFO_FULL,
    DEBUGINFO_NONE,
};

enum unwinder {
    UNWINDER_CACHED,
    UNWINDER_LIBUNWIND,
};

struct native_options {
    enum debuginfo_level debuginfo;
    enum unwinder unwinder;
    const char *const *debug_dirs;
    size_t debug_dir_count;
};

struct modules;
struct module; /* valid until modules_free, even after it was unmapped */

struct modules *modules_new(struct target *target, const struct native_options *options);
void modules_free(struct modules *modules);

/* Follows target->mappings after a refresh. Returns whether any module came or went. */
bool modules_sync(struct modules *modules);

/* The module whose image holds the address, code or data. NULL if none does. */
struct module *modules_at(struct modules *modules, uint64_t address);
size_t modules_count(const struct modules *modules);
struct module *modules_get(struct modules *modules, size_t index);

/* Tells the user, in one line each, what was skipped or could not be opened since the last call. */
void modules_report_gaps(struct modules *modules);

const char *module_path(const struct module *module);
uint64_t module_start(const struct module *module);
uint64_t module_end(const struct module *module);
/* Lower-case hex, or NULL. */
const char *module_build_id(struct module *module);

/* Run-time addresses by mangled name. The first looks in .dynsym alone, and needs no file. */
bool module_find_export(struct module *module, const char *name, uint64_t *address);
bool module_find_symbol(struct module *module, const char *name, uint64_t *address);
