#include "native/cfi.h"

#include <dwarf.h>

#include "native/cfi_check.h"
#include "native/debug_files.h"
#include "native/section_view.h"

enum {
    INDEX_HEADER_SIZE = 12,
    INDEX_ENTRY_SIZE = 8,
    /* Of an .eh_frame entry, after its length, its CIE and its 32-bit start. */
    ENTRY_RANGE_OFFSET = 12,
    SINGLE_ENTRY_LIMIT = 64 << 10,
};

struct cfi_tables {
    struct section_view eh_view;
    struct viewed_section entries;
    Dwarf_CFI *eh_frame;
    struct cfi_index index;
    bool indexed; /* libdw was given the index */

    bool tried_debug_frame;
    struct section_view debug_view;
    Dwarf *debug_frame;
};

static uint64_t offset_from(uint64_t base, const uint8_t *bytes)
{
    return base + (uint64_t)(int64_t)(int32_t)load_u32(bytes);
}

static struct viewed_section find_header(struct module *module)
{
    struct viewed_section header = {.name = ".eh_frame_hdr"};
    const Elf64_Phdr *segment = elf_segment_of_type(module->segments, PT_GNU_EH_FRAME);
    if (segment) {
        header.file_address = segment->p_vaddr;
        header.contents = module_bytes(module, segment->p_vaddr, segment->p_filesz);
    }
    return header;
}

static uint64_t entries_address(const struct viewed_section *header)
{
    return offset_from(header->file_address + 4, header->contents.bytes + 4);
}

static struct viewed_section find_entries(struct module *module,
                                          const struct viewed_section *header)
{
    struct viewed_section entries = {.name = ".eh_frame"};
    Elf64_Shdr section;
    if (elf_section_named(module_file(module), entries.name, &section)) {
        entries.file_address = section.sh_addr;
        entries.contents = module_bytes(module, section.sh_addr, section.sh_size);
    } else if (header->contents.size >= 8 &&
               header->contents.bytes[1] == (DW_EH_PE_pcrel | DW_EH_PE_sdata4)) {
        /* Only the section header gives the size, so take the rest of the segment. */
        uint64_t start = entries_address(header);
        const Elf64_Phdr *segment = elf_segment_at(module->segments, start);
        entries.file_address = start;
        if (segment)
            entries.contents =
                module_bytes(module, start, segment->p_vaddr + segment->p_filesz - start);
    }
    return entries;
}

/* Only then is the entry that is checked here the one that libdw's own search finds. */
static bool is_sorted(struct span table)
{
    for (size_t at = INDEX_ENTRY_SIZE; at < table.size; at += INDEX_ENTRY_SIZE)
        if ((int32_t)load_u32(table.bytes + at) <=
            (int32_t)load_u32(table.bytes + at - INDEX_ENTRY_SIZE))
            return false;
    return true;
}

/* The index's last pair that starts at or before the address, or NULL. */
static const uint8_t *index_search(const struct cfi_index *index, uint64_t file_address)
{
    const uint8_t *found = NULL;
    for (size_t low = 0, high = index->table.size / INDEX_ENTRY_SIZE; low < high;) {
        size_t middle = low + (high - low) / 2;
        const uint8_t *pair = index->table.bytes + middle * INDEX_ENTRY_SIZE;
        if (offset_from(index->header_address, pair) <= file_address) {
            found = pair;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static struct cfi_index parse_index(const struct viewed_section *header)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    struct span bytes = header->contents;
    if (bytes.size < INDEX_HEADER_SIZE || memcmp(bytes.bytes, usual, sizeof usual) != 0)
        return (struct cfi_index){0};
    uint64_t count = load_u32(bytes.bytes + 8);
    return (struct cfi_index){header->file_address, header->file_address + INDEX_HEADER_SIZE,
                              span_part(bytes, INDEX_HEADER_SIZE, count * INDEX_ENTRY_SIZE)};
}

static void free_tables(void *data)
{
    struct cfi_tables *tables = data;
    if (tables->eh_frame)
        dwarf_cfi_end(tables->eh_frame);
    dwarf_end(tables->debug_frame);
    section_view_close(&tables->eh_view);
    section_view_close(&tables->debug_view);
    free(tables);
}

static struct cfi_tables *tables_of(struct module *module)
{
    if (module->cfi.data)
        return module->cfi.data;
    struct cfi_tables *tables = NEW(struct cfi_tables);
    module->cfi = (struct lazy){tables, free_tables};
    if (module_stand_in(module))
        return tables;
    struct viewed_section sections[2] = {find_header(module)};
    sections[1] = find_entries(module, &sections[0]);
    tables->index = parse_index(&sections[0]);
    tables->entries = sections[1];
    tables->indexed = tables->index.table.size && is_sorted(tables->index.table) &&
                      tables->entries.file_address == entries_address(&sections[0]);
    if (!tables->indexed)
        sections[0].contents = (struct span){0}; /* libdw then reads the entries in turn */
    if (sections[1].contents.size &&
        (tables->indexed ||
         cfi_section_is_modest((struct cfi_section){sections[1].contents, true})) &&
        section_view_open(&tables->eh_view, module->header.e_machine, sections, 2))
        tables->eh_frame = dwarf_getcfi_elf(tables->eh_view.elf);
    return tables;
}

static bool open_debug_frame(struct cfi_tables *tables, struct elf_file *file)
{
    struct viewed_section viewed = {.name = ".debug_frame"};
    Elf64_Shdr section;
    if (!elf_section_named(file, viewed.name, &section))
        return false;
    viewed.contents = elf_section_contents(file, &section);
    if (cfi_section_is_modest((struct cfi_section){viewed.contents, false}) &&
        section_view_open(&tables->debug_view, file->header.e_machine, &viewed, 1))
        tables->debug_frame = dwarf_begin_elf(tables->debug_view.elf, DWARF_C_READ, NULL);
    return true;
}

static bool may_search_eh_frame(const struct cfi_tables *tables, uint64_t file_address)
{
    if (!tables->eh_frame || !tables->indexed)
        return tables->eh_frame != NULL;
    const uint8_t *pair = index_search(&tables->index, file_address);
    return pair && cfi_entry_is_modest((struct cfi_section){tables->entries.contents, true},
                                       offset_from(tables->index.header_address, pair + 4) -
                                           tables->entries.file_address);
}

/* A stand-in has no whole table, so libdw is shown the one entry. */
static Dwarf_Frame *row_of_single_entry(struct module *module, uint64_t file_address)
{
    struct cfi_entry entry;
    Dwarf_Frame *row = NULL;
    lazy_release(&module->cfi);
    struct cfi_tables *tables = tables_of(module);
    if (cfi_entry_at(module, file_address, &entry) &&
        cfi_section_is_modest((struct cfi_section){entry.section, true}) &&
        section_view_open(&tables->eh_view, module->header.e_machine,
                          &(struct viewed_section){".eh_frame", entry.address, entry.section}, 1))
        tables->eh_frame = dwarf_getcfi_elf(tables->eh_view.elf);
    return tables->eh_frame && !dwarf_cfi_addrframe(tables->eh_frame, file_address, &row) ? row
                                                                                          : NULL;
}

Dwarf_Frame *cfi_row_at(struct module *module, uint64_t file_address)
{
    if (module_stand_in(module))
        return row_of_single_entry(module, file_address);
    struct cfi_tables *tables = tables_of(module);
    Dwarf_Frame *row = NULL;
    if (may_search_eh_frame(tables, file_address) &&
        dwarf_cfi_addrframe(tables->eh_frame, file_address, &row) == 0)
        return row;
    if (!tables->tried_debug_frame && !open_debug_frame(tables, module_file(module)))
        open_debug_frame(tables, module_debug_file(module));
    tables->tried_debug_frame = true;
    Dwarf_CFI *debug_frame = tables->debug_frame ? dwarf_getcfi(tables->debug_frame) : NULL;
    return debug_frame && dwarf_cfi_addrframe(debug_frame, file_address, &row) == 0 ? row : NULL;
}

const struct cfi_index *cfi_index_of(struct module *module)
{
    const struct cfi_index *index = &tables_of(module)->index;
    return index->table.size ? index : NULL;
}

bool cfi_function_at(struct module *module, uint64_t file_address, uint64_t *start, uint64_t *end)
{
    if (module_stand_in(module)) {
        struct cfi_entry entry = {0};
        bool known = module_stand_in(module)->cfi_entry_at(module, file_address, &entry);
        *start = entry.start;
        *end = entry.end;
        return known;
    }
    const struct cfi_index *index = cfi_index_of(module);
    const uint8_t *found = index ? index_search(index, file_address) : NULL;
    uint32_t size;
    if (!found ||
        !module_read(module, offset_from(index->header_address, found + 4) + ENTRY_RANGE_OFFSET,
                     &size, sizeof size))
        return false;
    *start = offset_from(index->header_address, found);
    *end = *start + size;
    return file_address < *end;
}

/* A CIE or an FDE, with the length that begins it and the word that tells the two apart. */
static struct span record_at(struct span entries, uint64_t offset)
{
    uint32_t length;
    return span_copy(entries, offset, &length, sizeof length) && length >= sizeof length
               ? span_part(entries, offset, (uint64_t)length + sizeof length)
               : (struct span){0};
}

bool cfi_entry_at(struct module *module, uint64_t file_address, struct cfi_entry *entry)
{
    if (module_stand_in(module))
        return module_stand_in(module)->cfi_entry_at(module, file_address, entry);
    if (!cfi_function_at(module, file_address, &entry->start, &entry->end))
        return false;
    const struct cfi_tables *tables = tables_of(module);
    uint64_t address =
        offset_from(tables->index.header_address, index_search(&tables->index, file_address) + 4);
    uint64_t offset = address - tables->entries.file_address;
    struct span fde = record_at(tables->entries.contents, offset);
    struct span cie =
        fde.bytes ? record_at(tables->entries.contents, offset + 4 - load_u32(fde.bytes + 4)) : fde;
    if (!cie.bytes || cie.size + fde.size > SINGLE_ENTRY_LIMIT)
        return false;
    uint8_t *section = arena_alloc(&module->arena, cie.size + fde.size);
    uint32_t back_to_cie = (uint32_t)cie.size + 4;
    memcpy(section, cie.bytes, cie.size);
    memcpy(section + cie.size, fde.bytes, fde.size);
    memcpy(section + cie.size + 4, &back_to_cie, sizeof back_to_cie);
    entry->address = address - cie.size;
    entry->section = (struct span){section, cie.size + fde.size};
    return module_intact(module);
}
