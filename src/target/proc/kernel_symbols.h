/* The names of the running kernel's functions. */
#pragma once

#include <stdbool.h>

#include "base/text.h"
#include "base/vec.h"

struct kernel_symbol {
    uint64_t address;
    size_t name; /* an offset into `names`; 0 for what is not code */
};

/* A zeroed one is empty. */
struct kernel_symbols {
    VEC(struct kernel_symbol) sorted;
    struct text names;
};

/* Reads a file like /proc/kallsyms. False if it gives no addresses, as it may without privilege. */
bool kernel_symbols_load(struct kernel_symbols *symbols, const char *path);
void kernel_symbols_free(struct kernel_symbols *symbols);

/* NULL if unknown. */
const char *kernel_symbol_at(const struct kernel_symbols *symbols, uint64_t address);
