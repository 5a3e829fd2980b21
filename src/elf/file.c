#include "elf/file.h"

#include "base/codec/inflate.h"

enum {
    SECTION_LIMIT = 1 << 16,
    NOTE_LIMIT = 64,
    BUILD_ID_MIN = 2,
    BUILD_ID_MAX = 64,
    COMPRESSED_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
    /* zlib cannot do better than 1032 to 1, and real debug data stays below 20 to 1. */
    INFLATION_RATIO_LIMIT = 1100,
};

bool elf_header_valid(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
           (header->e_phnum == 0 || header->e_phentsize == sizeof(Elf64_Phdr));
}

static struct span stored_bytes(const struct elf_file *file, const Elf64_Shdr *section)
{
    return span_part(file->contents, section->sh_offset, section->sh_size);
}

static void find_sections(struct elf_file *file)
{
    const Elf64_Ehdr *header = &file->header;
    Elf64_Shdr first;
    if (!header->e_shoff || header->e_shentsize != sizeof first ||
        !span_copy(file->contents, header->e_shoff, &first, sizeof first))
        return;
    uint64_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    count = count < SECTION_LIMIT ? count : SECTION_LIMIT;
    file->sections = span_part(file->contents, header->e_shoff, count * sizeof first);
    Elf64_Shdr names;
    size_t index = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    if (elf_section_at(file, index, &names))
        file->section_names = stored_bytes(file, &names);
}

static struct elf_file *parsed(struct elf_file *file)
{
    if (!span_copy(file->contents, 0, &file->header, sizeof file->header) ||
        !elf_header_valid(&file->header)) {
        elf_file_close(file);
        return NULL;
    }
    file->segments =
        span_part(file->contents, file->header.e_phoff, file->header.e_phnum * sizeof(Elf64_Phdr));
    find_sections(file);
    return file;
}

struct elf_file *elf_file_open(int descriptor)
{
    struct mapped_file *mapping = mapped_file_open(descriptor);
    if (!mapping)
        return NULL;
    struct elf_file *file = NEW(struct elf_file);
    file->mapping = mapping;
    file->contents = (struct span){mapping->bytes, mapping->size};
    return parsed(file);
}

struct elf_file *elf_file_adopt(uint8_t *bytes, size_t size)
{
    struct elf_file *file = NEW(struct elf_file);
    VEC_PUSH(&file->owned, bytes);
    file->contents = (struct span){bytes, size};
    return parsed(file);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    VEC_EACH(&file->owned, bytes)
        free(*bytes);
    VEC_FREE(&file->owned);
    mapped_file_close(file->mapping);
    free(file);
}

bool elf_file_truncated(const struct elf_file *file)
{
    return file && file->mapping && file->mapping->truncated;
}

static size_t section_count(const struct elf_file *file)
{
    return file ? file->sections.size / sizeof(Elf64_Shdr) : 0;
}

bool elf_section_at(const struct elf_file *file, size_t index, Elf64_Shdr *section)
{
    return span_copy(file->sections, index * sizeof *section, section, sizeof *section) &&
           section->sh_type != SHT_NOBITS && section->sh_size && stored_bytes(file, section).bytes;
}

bool elf_section_named(const struct elf_file *file, const char *name, Elf64_Shdr *section)
{
    for (size_t i = 1; i < section_count(file); i++)
        if (elf_section_at(file, i, section) &&
            span_has_string(file->section_names, section->sh_name, name))
            return true;
    return false;
}

bool elf_section_of_type(const struct elf_file *file, uint32_t type, Elf64_Shdr *section)
{
    for (size_t i = 1; i < section_count(file); i++)
        if (elf_section_at(file, i, section) && section->sh_type == type)
            return true;
    return false;
}

static bool is_compressed(const struct elf_file *file, const Elf64_Shdr *section, Elf64_Chdr *how)
{
    return (section->sh_flags & SHF_COMPRESSED) &&
           span_copy(stored_bytes(file, section), 0, how, sizeof *how);
}

uint64_t elf_section_size(const struct elf_file *file, const Elf64_Shdr *section)
{
    Elf64_Chdr how;
    return is_compressed(file, section, &how) ? how.ch_size : section->sh_size;
}

struct span elf_section_contents(struct elf_file *file, const Elf64_Shdr *section)
{
    Elf64_Chdr how;
    if (!is_compressed(file, section, &how))
        return stored_bytes(file, section);
    struct span packed = span_from(stored_bytes(file, section), sizeof how);
    if (!how.ch_size || how.ch_size > INFLATED_SECTION_LIMIT ||
        how.ch_size / INFLATION_RATIO_LIMIT > packed.size)
        return (struct span){0};
    uint8_t *bytes = NULL;
    if (how.ch_type == ELFCOMPRESS_ZLIB)
        bytes = inflate_zlib(packed, how.ch_size);
    else if (how.ch_type == COMPRESSED_ZSTD)
        bytes = inflate_zstd(packed, how.ch_size);
    if (!bytes)
        return (struct span){0};
    VEC_PUSH(&file->owned, bytes);
    return (struct span){bytes, how.ch_size};
}

struct span elf_section_stored(const struct elf_file *file, const char *name)
{
    Elf64_Shdr section;
    return elf_section_named(file, name, &section) ? stored_bytes(file, &section)
                                                   : (struct span){0};
}

struct span elf_notes_build_id(struct span notes, uint64_t alignment)
{
    uint64_t slack = alignment == 8 ? 7 : 3;
    Elf64_Nhdr note;
    for (int i = 0; i < NOTE_LIMIT && span_copy(notes, 0, &note, sizeof note); i++) {
        uint64_t description = (sizeof note + note.n_namesz + slack) & ~slack;
        if (note.n_type == NT_GNU_BUILD_ID && span_has_string(notes, sizeof note, ELF_NOTE_GNU) &&
            note.n_descsz >= BUILD_ID_MIN && note.n_descsz <= BUILD_ID_MAX)
            return span_part(notes, description, note.n_descsz);
        notes = span_from(notes, (description + note.n_descsz + slack) & ~slack);
    }
    return (struct span){0};
}

struct span elf_file_build_id(const struct elf_file *file)
{
    struct span id = {0};
    Elf64_Shdr section;
    for (size_t i = 1; !id.bytes && i < section_count(file); i++)
        if (elf_section_at(file, i, &section) && section.sh_type == SHT_NOTE)
            id = elf_notes_build_id(stored_bytes(file, &section), section.sh_addralign);
    return id;
}
