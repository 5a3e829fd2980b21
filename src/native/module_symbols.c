#include "native/module_symbols.h"

#include "base/codec/decompressor.h"
#include "native/debug_files.h"

enum {
    DYNAMIC_ENTRY_LIMIT = 4096,
    IMPORT_LIMIT = 1 << 18,
    HASH_CHAIN_LIMIT = 1 << 16,
    HASH_BUCKET_LIMIT = 1 << 22,
    /* libjvm's .gnu_debugdata inflates to about 4 MB. */
    DEBUGDATA_LIMIT = 128 << 20,
};

struct module_symbols {
    bool tried_exports, tried_full, tried_imports;
    struct symbol_table exports; /* .dynsym */
    struct symbol_table full;    /* .symtab; that of .gnu_debugdata lacks the exports */
    struct elf_file *debugdata;
    struct span imports; /* the PLT's relocations */
};

struct dynamic {
    uint64_t symbols, names, names_size, hash, gnu_hash, imports, imports_size;
};

/* glibc's loader relocates these entries in memory. musl's does not, and nor do files. */
static uint64_t unrelocated(const struct module *module, uint64_t pointer)
{
    return elf_segment_at(module->segments, pointer) ? pointer : pointer - module->bias;
}

static struct dynamic read_dynamic(struct module *module)
{
    struct dynamic dynamic = {0};
    const Elf64_Phdr *segment = elf_segment_of_type(module->segments, PT_DYNAMIC);
    Elf64_Dyn entry;
    for (size_t i = 0; segment && i < DYNAMIC_ENTRY_LIMIT; i++) {
        if (!module_read(module, segment->p_vaddr + i * sizeof entry, &entry, sizeof entry) ||
            entry.d_tag == DT_NULL)
            break;
        if (entry.d_tag == DT_SYMTAB)
            dynamic.symbols = unrelocated(module, entry.d_un.d_ptr);
        else if (entry.d_tag == DT_STRTAB)
            dynamic.names = unrelocated(module, entry.d_un.d_ptr);
        else if (entry.d_tag == DT_STRSZ)
            dynamic.names_size = entry.d_un.d_val;
        else if (entry.d_tag == DT_JMPREL)
            dynamic.imports = unrelocated(module, entry.d_un.d_ptr);
        else if (entry.d_tag == DT_PLTRELSZ)
            dynamic.imports_size = entry.d_un.d_val;
        else if (entry.d_tag == DT_HASH)
            dynamic.hash = unrelocated(module, entry.d_un.d_ptr);
        else if (entry.d_tag == DT_GNU_HASH)
            dynamic.gnu_hash = unrelocated(module, entry.d_un.d_ptr);
    }
    return dynamic;
}

/* The table's last symbol ends the chain that starts last. */
static uint64_t count_by_gnu_hash(struct module *module, uint64_t address)
{
    struct {
        uint32_t bucket_count, first_hashed, bloom_words, bloom_shift;
    } header;
    if (!module_read(module, address, &header, sizeof header) ||
        header.bucket_count > HASH_BUCKET_LIMIT)
        return 0;
    address += sizeof header + header.bloom_words * sizeof(uint64_t);
    struct span buckets = module_bytes(module, address, header.bucket_count * sizeof(uint32_t));
    uint64_t last = 0;
    for (size_t at = 0; at < buckets.size; at += sizeof(uint32_t))
        last = load_u32(buckets.bytes + at) > last ? load_u32(buckets.bytes + at) : last;
    if (last < header.first_hashed)
        return 0;
    uint64_t chains = address + buckets.size;
    uint32_t hash;
    for (int i = 0; i < HASH_CHAIN_LIMIT; i++, last++) {
        if (!module_read(module, chains + (last - header.first_hashed) * sizeof hash, &hash,
                         sizeof hash))
            break;
        if (hash & 1)
            return last + 1;
    }
    return 0;
}

/* By the program headers alone, as section headers are not loaded and may be stripped. */
static void load_exports(struct module *module, struct symbol_table *table)
{
    struct dynamic dynamic = read_dynamic(module);
    uint32_t hash_header[2];
    uint64_t count = 0;
    if (dynamic.hash && module_read(module, dynamic.hash, hash_header, sizeof hash_header))
        count = hash_header[1];
    else if (dynamic.gnu_hash)
        count = count_by_gnu_hash(module, dynamic.gnu_hash);
    if (!count || !dynamic.symbols || !dynamic.names)
        return;
    table->entries = module_bytes(module, dynamic.symbols, count * sizeof(Elf64_Sym));
    table->names = module_bytes(module, dynamic.names, dynamic.names_size);
}

static bool load_symtab(struct elf_file *file, struct symbol_table *table)
{
    Elf64_Shdr entries;
    Elf64_Shdr names;
    if (!elf_section_of_type(file, SHT_SYMTAB, &entries) ||
        !elf_section_at(file, entries.sh_link, &names))
        return false;
    table->entries = elf_section_contents(file, &entries);
    table->names = elf_section_contents(file, &names);
    return true;
}

static struct elf_file *open_debugdata(struct module *module)
{
    struct span packed = elf_section_stored(module_file(module), ".gnu_debugdata");
    if (!packed.bytes)
        return NULL;
    size_t size;
    uint8_t *bytes = decompress(COMPRESSION_XZ, packed, DEBUGDATA_LIMIT, &size);
    if (bytes)
        return elf_file_adopt(bytes, size);
    if (!memory_has_room(DEBUGDATA_LIMIT + (DEBUGDATA_LIMIT >> 3)))
        native_add_gap(module->context, "skipped the .gnu_debugdata of %s: " OUT_OF_MEMORY,
                       module_path(module));
    else
        native_add_gap(module->context,
                       "the .gnu_debugdata of %s is damaged or inflates beyond %d MB",
                       module_path(module), DEBUGDATA_LIMIT >> 20);
    return NULL;
}

static void free_symbols(void *data)
{
    struct module_symbols *symbols = data;
    symbol_table_free(&symbols->exports);
    symbol_table_free(&symbols->full);
    elf_file_close(symbols->debugdata);
    free(symbols);
}

static struct module_symbols *symbols_of(struct module *module)
{
    if (!module->symbols.data)
        module->symbols = (struct lazy){NEW(struct module_symbols), free_symbols};
    return module->symbols.data;
}

static struct symbol_table *exports_of(struct module *module)
{
    struct module_symbols *symbols = symbols_of(module);
    if (!symbols->tried_exports)
        load_exports(module, &symbols->exports);
    symbols->tried_exports = true;
    return &symbols->exports;
}

static struct symbol_table *full_table_of(struct module *module)
{
    struct module_symbols *symbols = symbols_of(module);
    if (!symbols->tried_full && !load_symtab(module_file(module), &symbols->full) &&
        !load_symtab(module_debug_file(module), &symbols->full)) {
        symbols->debugdata = open_debugdata(module);
        load_symtab(symbols->debugdata, &symbols->full);
    }
    symbols->tried_full = true;
    return &symbols->full;
}

void module_prefetch_symbols(struct module *module)
{
    symbol_table_prefetch(full_table_of(module));
}

bool module_symbol_at(struct module *module, uint64_t file_address, struct symbol *symbol)
{
    if (module_stand_in(module))
        return module_stand_in(module)->symbol_at(module, file_address, symbol);
    struct symbol_table *full = full_table_of(module);
    /* .gnu_debugdata keeps the internal aliases of exported functions, so there exports go first.
     */
    bool exports_first = symbols_of(module)->debugdata != NULL;
    return (exports_first && symbol_table_at(exports_of(module), file_address, symbol)) ||
           symbol_table_at(full, file_address, symbol) ||
           (!exports_first && symbol_table_at(exports_of(module), file_address, symbol));
}

struct span module_import_at(struct module *module, uint64_t slot)
{
    const struct symbol_table *table = exports_of(module);
    struct module_symbols *symbols = symbols_of(module);
    if (!symbols->tried_imports) {
        struct dynamic dynamic = read_dynamic(module);
        if (dynamic.imports_size <= IMPORT_LIMIT * sizeof(Elf64_Rela))
            symbols->imports = module_bytes(module, dynamic.imports, dynamic.imports_size);
    }
    symbols->tried_imports = true;
    Elf64_Rela import;
    Elf64_Sym entry;
    for (size_t at = 0; span_copy(symbols->imports, at, &import, sizeof import);
         at += sizeof import)
        if (import.r_offset == slot &&
            span_copy(table->entries, ELF64_R_SYM(import.r_info) * sizeof entry, &entry,
                      sizeof entry))
            return span_string(table->names, entry.st_name, SYMBOL_NAME_LIMIT);
    return (struct span){0};
}

static bool find_in(struct module *module, struct symbol_table *table, const char *name,
                    uint64_t *address)
{
    uint64_t file_address;
    if (!symbol_table_find(table, name, &file_address) || !module_intact(module))
        return false;
    *address = module->bias + file_address;
    return true;
}

bool module_find_export(struct module *module, const char *name, uint64_t *address)
{
    if (module_stand_in(module))
        return module_stand_in(module)->find_symbol(module, name, true, address);
    return find_in(module, exports_of(module), name, address);
}

bool module_find_symbol(struct module *module, const char *name, uint64_t *address)
{
    if (module_stand_in(module))
        return module_stand_in(module)->find_symbol(module, name, false, address);
    return module_find_export(module, name, address) ||
           find_in(module, full_table_of(module), name, address);
}
