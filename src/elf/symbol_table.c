/*
 * A dump needs a few dozen of libjvm's 60,000 symbols, so what counts is the cost of the index.
 * Both take one pass and no sort.
 */
#include "elf/symbol_table.h"

#include <elf.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/hash.h"

enum {
    SYMBOL_LIMIT = 8 << 20,
    STRETCH_SHIFT = 11,
    VISIT_LIMIT = 1 << 17, /* symbols and stretches, in one search */
    PRINTED_BYTES = 16,
};

static size_t symbol_count(const struct symbol_table *table)
{
    size_t count = table->entries.size / sizeof(Elf64_Sym);
    return count < SYMBOL_LIMIT ? count : SYMBOL_LIMIT;
}

static Elf64_Sym entry_at(const struct symbol_table *table, size_t index)
{
    Elf64_Sym entry;
    memcpy(&entry, table->entries.bytes + index * sizeof entry, sizeof entry);
    return entry;
}

static bool has_address(const Elf64_Sym *entry)
{
    unsigned types = 1U << STT_NOTYPE | 1U << STT_OBJECT | 1U << STT_FUNC | 1U << STT_GNU_IFUNC;
    return (types >> ELF64_ST_TYPE(entry->st_info) & 1) && entry->st_name &&
           entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS;
}

static size_t head_mask(const struct symbol_table *table)
{
    return ((size_t)1 << (63 - __builtin_clzll(symbol_count(table) / 2 + 256))) - 1;
}

static void index_addresses(void *context, size_t piece)
{
    (void)piece;
    struct symbol_table *table = context;
    size_t count = symbol_count(table);
    size_t mask = head_mask(table);
    uint32_t *heads = alloc_zeroed(mask + 1, sizeof *heads);
    uint32_t *links = alloc_resized(NULL, count + 1, sizeof *links);
    uint64_t largest = 0;
    for (uint32_t i = 1; i < count; i++) {
        Elf64_Sym entry = entry_at(table, i);
        if (!has_address(&entry))
            continue;
        uint32_t *head = &heads[entry.st_value >> STRETCH_SHIFT & mask];
        links[i] = *head;
        *head = i;
        largest = entry.st_size > largest ? entry.st_size : largest;
    }
    table->heads = heads;
    table->links = links;
    table->largest_size = largest;
}

static struct job *indexing(struct symbol_table *table, struct job *job,
                            void (*index)(void *, size_t))
{
    if (!job->run)
        *job = (struct job){.run = index, .context = table, .pieces = 1};
    return job;
}

static struct span plain_name(const struct symbol_table *table, const Elf64_Sym *entry)
{
    struct span name = span_string(table->names, entry->st_name, SYMBOL_NAME_LIMIT);
    const uint8_t *version = name.bytes ? memchr(name.bytes, '@', name.size) : NULL;
    if (version)
        name.size = (size_t)(version - name.bytes);
    return name;
}

/* Lower is better: read over __libc_read, then exported names, then short ones. */
static uint64_t obscurity(const Elf64_Sym *entry, struct span name)
{
    uint64_t underscores = 0;
    while (underscores < name.size && underscores < 3 && name.bytes[underscores] == '_')
        underscores++;
    uint64_t sizeless = entry->st_size == 0;
    uint64_t local = ELF64_ST_BIND(entry->st_info) == STB_LOCAL;
    return sizeless << 40 | underscores << 33 | local << 32 | name.size;
}

struct match {
    struct symbol symbol;
    uint64_t obscurity;
};

static void consider(const struct symbol_table *table, const Elf64_Sym *entry, struct match *best)
{
    struct span name = plain_name(table, entry);
    /* Labels in assembly, and aarch64's $x and $d, mark places and name no function. */
    bool is_label = !entry->st_size && ELF64_ST_TYPE(entry->st_info) == STT_NOTYPE &&
                    ELF64_ST_BIND(entry->st_info) == STB_LOCAL;
    if (!name.size || is_label)
        return;
    struct match match = {{name, entry->st_value, entry->st_size}, obscurity(entry, name)};
    const struct symbol *other = &best->symbol;
    if (!other->name.bytes || entry->st_value > other->start ||
        (entry->st_value == other->start &&
         (match.obscurity != best->obscurity
              ? match.obscurity < best->obscurity
              : memcmp(name.bytes, other->name.bytes, name.size) < 0)))
        *best = match;
}

bool symbol_table_at(struct symbol_table *table, uint64_t address, struct symbol *symbol)
{
    if (!table->entries.bytes)
        return false;
    job_finish(indexing(table, &table->address_indexing, index_addresses));
    size_t mask = head_mask(table);
    uint64_t lowest = address > table->largest_size ? address - table->largest_size : 0;
    struct match best = {0};
    size_t visits = 0;
    for (uint64_t stretch = address >> STRETCH_SHIFT; ++visits < VISIT_LIMIT; stretch--) {
        uint32_t i = table->heads[stretch & mask];
        for (; i && ++visits < VISIT_LIMIT; i = table->links[i]) {
            Elf64_Sym entry = entry_at(table, i);
            if (entry.st_value >> STRETCH_SHIFT == stretch && entry.st_value <= address &&
                (address - entry.st_value < entry.st_size || address == entry.st_value))
                consider(table, &entry, &best);
        }
        if (best.symbol.name.bytes || stretch == lowest >> STRETCH_SHIFT)
            break;
    }
    *symbol = best.symbol;
    return best.symbol.name.bytes != NULL;
}

/* A mask of the bytes before the first NUL. */
static uint64_t before_nul(uint64_t word)
{
    uint64_t nuls = (word - 0x0101010101010101) & ~word & 0x8080808080808080;
    return nuls ? ((nuls & -nuls) >> 7) - 1 : UINT64_MAX;
}

/* Hashes only the start of a name, which spares finding its end. */
static inline uint8_t name_print(struct span name)
{
    uint8_t padded[PRINTED_BYTES];
    const uint8_t *bytes = name.bytes;
    if (name.size < PRINTED_BYTES) {
        memset(padded, 0, sizeof padded);
        span_copy(name, 0, padded, name.size);
        bytes = padded;
    }
    uint64_t low = load_u64(bytes);
    uint64_t high = load_u64(bytes + 8);
    uint64_t low_mask = before_nul(low);
    high = low_mask == UINT64_MAX ? high & before_nul(high) : 0;
    return (uint8_t)hash_mix(low & low_mask, high * 31);
}

static void index_names(void *context, size_t piece)
{
    (void)piece;
    struct symbol_table *table = context;
    size_t count = symbol_count(table);
    uint8_t *prints = alloc_bytes(count);
    for (size_t i = 0; i < count; i++)
        prints[i] = name_print(span_from(table->names, entry_at(table, i).st_name));
    table->name_prints = prints;
}

void symbol_table_prefetch(struct symbol_table *table)
{
    if (!symbol_count(table))
        return;
    job_offer(indexing(table, &table->name_indexing, index_names));
    job_offer(indexing(table, &table->address_indexing, index_addresses));
}

bool symbol_table_find(struct symbol_table *table, const char *name, uint64_t *address)
{
    size_t count = symbol_count(table);
    if (!count)
        return false;
    job_finish(indexing(table, &table->name_indexing, index_names));
    uint8_t print = name_print((struct span){(const uint8_t *)name, strlen(name)});
    const uint8_t *end = table->name_prints + count;
    for (const uint8_t *at = table->name_prints; (at = memchr(at, print, (size_t)(end - at)));
         at++) {
        Elf64_Sym entry = entry_at(table, (size_t)(at - table->name_prints));
        if (has_address(&entry) && span_has_string(table->names, entry.st_name, name)) {
            *address = entry.st_value;
            return true;
        }
    }
    return false;
}

void symbol_table_free(struct symbol_table *table)
{
    job_cancel(&table->address_indexing);
    job_cancel(&table->name_indexing);
    free(table->heads);
    free(table->links);
    free(table->name_prints);
    *table = (struct symbol_table){0};
}
