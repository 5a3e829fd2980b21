#include "elf/file.h"

#include <errno.h>
#include <unistd.h>

#include "base/codec/decompressor.h"
#include "base/os/job.h"

enum {
    SECTION_LIMIT = 1 << 16,
    NOTE_LIMIT = 64,
    BUILD_ID_MIN = 2,
    BUILD_ID_MAX = 64,
    COMPRESSED_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
    /* zlib cannot do better than 1032 to 1, and real debug data stays below 20 to 1. */
    INFLATION_RATIO_LIMIT = 1100,
};

/* One compressed section. */
struct inflation {
    struct job job;
    struct span packed;
    Elf64_Chdr how;
    uint8_t *bytes;
    size_t size;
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
        errno = ENOEXEC;
        return NULL;
    }
    struct span table =
        span_part(file->contents, file->header.e_phoff, file->header.e_phnum * sizeof(Elf64_Phdr));
    if (table.size) { /* copied, as it may not be aligned */
        void *copy = memcpy(alloc_bytes(table.size), table.bytes, table.size);
        VEC_PUSH(&file->owned, copy);
        file->segments = (struct elf_segments){copy, file->header.e_phnum};
    }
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
    VEC_EACH(&file->inflations, inflation) {
        job_cancel(&(*inflation)->job);
        free((*inflation)->bytes);
        free(*inflation);
    }
    VEC_FREE(&file->inflations);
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

struct elf_file *elf_head_copy(const uint8_t *bytes, size_t size)
{
    struct elf_file *head = elf_file_adopt(memcpy(alloc_bytes(size + 1), bytes, size), size);
    if (head && head->segments.count)
        return head;
    elf_file_close(head);
    return NULL;
}

struct elf_file *elf_head_read(int descriptor)
{
    uint8_t page[ELF_HEAD_BYTES];
    ssize_t size = pread(descriptor, page, sizeof page, 0);
    return size > 0 ? elf_head_copy(page, (size_t)size) : NULL;
}

const Elf64_Phdr *elf_segment_of_type(struct elf_segments segments, uint32_t type)
{
    VEC_EACH(&segments, segment)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

const Elf64_Phdr *elf_segment_at(struct elf_segments segments, uint64_t file_address)
{
    VEC_EACH(&segments, segment)
        if (segment->p_type == PT_LOAD && file_address - segment->p_vaddr < segment->p_filesz)
            return segment;
    return NULL;
}

bool elf_segments_equal(struct elf_segments a, struct elf_segments b)
{
    return a.count && a.count == b.count &&
           memcmp(a.items, b.items, a.count * sizeof *a.items) == 0;
}

uint64_t elf_load_bias(struct elf_segments segments, uint64_t start)
{
    const Elf64_Phdr *first = elf_segment_of_type(segments, PT_LOAD);
    return first ? start - (first->p_vaddr - first->p_offset) : start;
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

static void inflate_section(void *context, size_t piece)
{
    (void)piece;
    struct inflation *inflation = context;
    Elf64_Chdr how = inflation->how;
    if (how.ch_size && how.ch_size <= INFLATED_SECTION_LIMIT &&
        how.ch_size / INFLATION_RATIO_LIMIT <= inflation->packed.size &&
        (how.ch_type == ELFCOMPRESS_ZLIB || how.ch_type == COMPRESSED_ZSTD))
        inflation->bytes =
            decompress(how.ch_type == ELFCOMPRESS_ZLIB ? COMPRESSION_ZLIB : COMPRESSION_ZSTD,
                       inflation->packed, how.ch_size, &inflation->size);
}

/* NULL if the section is not compressed. */
static struct inflation *inflation_of(struct elf_file *file, const Elf64_Shdr *section)
{
    Elf64_Chdr how;
    if (!is_compressed(file, section, &how))
        return NULL;
    struct span packed = span_from(stored_bytes(file, section), sizeof how);
    VEC_EACH(&file->inflations, known)
        if ((*known)->packed.bytes == packed.bytes && (*known)->packed.size == packed.size)
            return *known;
    struct inflation *inflation = NEW(struct inflation);
    *inflation = (struct inflation){
        {.run = inflate_section, .context = inflation, .pieces = 1}, packed, .how = how};
    VEC_PUSH(&file->inflations, inflation);
    return inflation;
}

void elf_section_prefetch(struct elf_file *file, const Elf64_Shdr *section)
{
    struct inflation *inflation = inflation_of(file, section);
    if (inflation)
        job_offer(&inflation->job);
}

struct span elf_section_contents(struct elf_file *file, const Elf64_Shdr *section)
{
    struct inflation *inflation = inflation_of(file, section);
    if (!inflation)
        return stored_bytes(file, section);
    job_finish(&inflation->job);
    return span_part((struct span){inflation->bytes, inflation->size}, 0, inflation->how.ch_size);
}

struct span elf_section_stored(const struct elf_file *file, const char *name)
{
    Elf64_Shdr section;
    return elf_section_named(file, name, &section) ? stored_bytes(file, &section)
                                                   : (struct span){0};
}

bool elf_note_next(struct span *notes, uint64_t alignment, struct elf_note *note)
{
    uint64_t slack = alignment == 8 ? 7 : 3;
    Elf64_Nhdr header;
    if (!span_copy(*notes, 0, &header, sizeof header))
        return false;
    uint64_t data = (sizeof header + header.n_namesz + slack) & ~slack;
    *note = (struct elf_note){header.n_type, span_part(*notes, sizeof header, header.n_namesz),
                              span_part(*notes, data, header.n_descsz)};
    if (note->data.bytes)
        *notes = span_from(*notes, (data + header.n_descsz + slack) & ~slack);
    return note->data.bytes != NULL;
}

struct span elf_notes_build_id(struct span notes, uint64_t alignment)
{
    struct elf_note note;
    for (int i = 0; i < NOTE_LIMIT && elf_note_next(&notes, alignment, &note); i++)
        if (note.type == NT_GNU_BUILD_ID && span_has_string(note.owner, 0, ELF_NOTE_GNU) &&
            note.data.size >= BUILD_ID_MIN && note.data.size <= BUILD_ID_MAX)
            return note.data;
    return (struct span){0};
}

struct span elf_file_build_id(const struct elf_file *file)
{
    struct span id = {0};
    Elf64_Shdr section;
    for (size_t i = 1; !id.bytes && i < section_count(file); i++)
        if (elf_section_at(file, i, &section) && section.sh_type == SHT_NOTE)
            id = elf_notes_build_id(stored_bytes(file, &section), section.sh_addralign);
    VEC_EACH(&file->segments, notes)
        if (!id.bytes && notes->p_type == PT_NOTE)
            id = elf_notes_build_id(span_part(file->contents, notes->p_offset, notes->p_filesz),
                                    notes->p_align);
    return id;
}

char *build_id_text(struct span build_id)
{
    char *text = alloc_zeroed(build_id.size * 2 + 1, 1);
    for (size_t i = 0; i < build_id.size; i++) {
        text[2 * i] = "0123456789abcdef"[build_id.bytes[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[build_id.bytes[i] & 15];
    }
    return text;
}
