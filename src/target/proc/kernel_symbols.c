#include "target/proc/kernel_symbols.h"

#include <stdio.h>

enum {
    /* An address further than this from a symbol is in code that was loaded later. */
    LARGEST_FUNCTION = 64 * 1024
};

/* Several times faster than strtoull, over 100,000 lines. */
static const char *parse_address(const char *digits, uint64_t *address)
{
    for (*address = 0; (*digits >= '0' && *digits <= '9') || (*digits >= 'a' && *digits <= 'f');
         digits++)
        *address = *address << 4 | (uint64_t)(*digits <= '9' ? *digits - '0' : *digits - 'a' + 10);
    return digits;
}

/* "ffffffff81000000 T name\t[module]" */
static void add_line(struct kernel_symbols *symbols, const char *line)
{
    struct kernel_symbol symbol = {0};
    const char *rest = parse_address(line, &symbol.address);
    if (!symbol.address || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return;
    if (strchr("tTwW", rest[1])) {
        symbol.name = symbols->names.length;
        text_add_bytes(&symbols->names, rest + 3, strcspn(rest + 3, "\t\n"));
        text_add_char(&symbols->names, '\0');
    }
    /* Of several names for one address, the first that is code counts. */
    size_t count = symbols->sorted.count;
    struct kernel_symbol *last = count ? &symbols->sorted.items[count - 1] : NULL;
    if (!last || last->address != symbol.address)
        VEC_PUSH(&symbols->sorted, symbol);
    else if (!last->name)
        *last = symbol;
}

/* Of several names for one address the file's first comes last, which is the one looked up. */
static int compare_symbols(const void *left, const void *right)
{
    const struct kernel_symbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->name - 1 < b->name - 1) - (a->name - 1 > b->name - 1);
}

bool kernel_symbols_load(struct kernel_symbols *symbols, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    text_add_char(&symbols->names, '\0');
    char line[1024];
    while (fgets(line, sizeof line, file))
        add_line(symbols, line);
    fclose(file);
    /* The kernel's own come in order, and those of modules do not. */
    struct kernel_symbol *all = symbols->sorted.items;
    size_t count = symbols->sorted.count;
    for (size_t i = 1; i < count; i++)
        if (all[i].address <= all[i - 1].address) {
            qsort(all, count, sizeof *all, compare_symbols);
            break;
        }
    return count > 0;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
    VEC_FREE(&symbols->sorted);
    text_free(&symbols->names);
}

const char *kernel_symbol_at(const struct kernel_symbols *symbols, uint64_t address)
{
    const struct kernel_symbol *found = NULL;
    for (size_t low = 0, high = symbols->sorted.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (symbols->sorted.items[middle].address <= address) {
            found = &symbols->sorted.items[middle];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (!found || !found->name || address - found->address >= LARGEST_FUNCTION)
        return NULL;
    return symbols->names.data + found->name;
}
