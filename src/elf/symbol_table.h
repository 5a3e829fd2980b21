/* One ELF symbol table, searched in place. Each of its two indexes is built on first use. */
#pragma once

#include "base/os/job.h"
#include "base/span.h"

enum {
    SYMBOL_NAME_LIMIT = 64 << 10
};

/* Set `entries` and `names` of a zeroed one. */
struct symbol_table {
    struct span entries;
    struct span names;

    /* Chains of the symbols that start in each stretch of addresses. */
    uint32_t *heads;
    uint32_t *links;
    uint64_t largest_size;

    uint8_t *name_prints; /* one byte of hash for each symbol */

    struct job address_indexing, name_indexing;
};

struct symbol {
    struct span name; /* without a version */
    uint64_t start;
    uint64_t size;
};

/*
 * The innermost symbol that covers the address; one without a size covers only its first byte.
 * Of several aliases, it gives the name that a person would call it by.
 */
bool symbol_table_at(struct symbol_table *table, uint64_t address, struct symbol *symbol);
bool symbol_table_find(struct symbol_table *table, const char *name, uint64_t *address);
/* Lets an idle CPU build both indexes meanwhile. */
void symbol_table_prefetch(struct symbol_table *table);
void symbol_table_free(struct symbol_table *table);
