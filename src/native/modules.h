/* The ELF files mapped into a target. CFI, symbols and DWARF are each loaded on first use. */
#pragma once

#include "native/module.h"

typedef VEC(struct module *) module_list;

/* A module stays valid until modules_free, even after it was unmapped. */
struct modules {
    struct native_context context;
    module_list mapped; /* by address */
    module_list all;    /* with those that are mapped no more */
    struct module *last_found;
    struct lazy libunwind, routes; /* dropped when a module comes or goes */
};

struct modules *modules_new(struct target *target, const struct native_options *options);
void modules_free(struct modules *modules);

/* Follows target->mappings after a refresh. Returns whether any module came or went. */
bool modules_sync(struct modules *modules);

/* The module whose image holds the address, code or data. NULL if none does. */
struct module *modules_at(struct modules *modules, uint64_t address);
size_t modules_count(const struct modules *modules);
struct module *modules_get(struct modules *modules, size_t index);

/* Tells the user, in one line each, what was skipped or could not be opened since the last call. */
static inline void modules_report_gaps(struct modules *modules)
{
    native_report_gaps(&modules->context);
}
