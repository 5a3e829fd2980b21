#include "elf/fragments.h"

#include <stdio.h>
#include <string.h>

static size_t padded(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

bool elf_note_next(const uint8_t **bytes, size_t *size, struct elf_note *note)
{
    Elf64_Nhdr header;
    if (*size < sizeof header)
        return false;
    memcpy(&header, *bytes, sizeof header);
    size_t data = sizeof header + padded(header.n_namesz);
    if (data + header.n_descsz > *size)
        return false;
    *note = (struct elf_note){.type = header.n_type,
                              .owner = (const char *)*bytes + sizeof header,
                              .owner_size = header.n_namesz,
                              .data = *bytes + data,
                              .size = header.n_descsz};
    size_t whole = data + padded(header.n_descsz);
    whole = whole < *size ? whole : *size;
    *bytes += whole;
    *size -= whole;
    return true;
}

bool elf_note_is_from(const struct elf_note *note, const char *owner)
{
    return note->owner_size == strlen(owner) + 1 &&
           memcmp(note->owner, owner, note->owner_size) == 0;
}

static void find_build_id(const uint8_t *bytes, size_t size, struct elf_head *head)
{
    struct elf_note note;
    while (elf_note_next(&bytes, &size, &note))
        if (note.type == NT_GNU_BUILD_ID && elf_note_is_from(&note, "GNU"))
            for (size_t i = 0; i < note.size && i < BUILD_ID_BYTES; i++)
                snprintf(head->build_id + 2 * i, 3, "%02x", note.data[i]);
}

bool elf_head_parse(const uint8_t *bytes, size_t size, struct elf_head *head)
{
    Elf64_Ehdr header;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phentsize != sizeof(Elf64_Phdr) ||
        header.e_phnum > ELF_HEAD_SEGMENTS || header.e_phoff > size ||
        header.e_phnum * sizeof(Elf64_Phdr) > size - header.e_phoff)
        return false;
    head->segment_count = header.e_phnum;
    memcpy(head->segments, bytes + header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
    head->build_id[0] = '\0';
    for (size_t i = 0; i < head->segment_count; i++) {
        const Elf64_Phdr *segment = &head->segments[i];
        if (segment->p_type == PT_NOTE && segment->p_offset <= size &&
            segment->p_filesz <= size - segment->p_offset)
            find_build_id(bytes + segment->p_offset, segment->p_filesz, head);
    }
    return true;
}

const Elf64_Phdr *elf_head_segment(const struct elf_head *head, uint64_t bias, uint64_t start,
                                   uint64_t end, uint64_t file_offset)
{
    /* Where two segments share a page, the later one was mapped over the earlier. */
    for (size_t i = head->segment_count; i-- > 0;) {
        const Elf64_Phdr *segment = &head->segments[i];
        uint64_t address = bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && address - segment->p_offset == start - file_offset &&
            address < end && start < address + segment->p_filesz)
            return segment;
    }
    return NULL;
}

uint64_t elf_head_bias(const struct elf_head *head, uint64_t address)
{
    for (size_t i = 0; i < head->segment_count; i++)
        if (head->segments[i].p_type == PT_LOAD)
            return address - (head->segments[i].p_vaddr - head->segments[i].p_offset);
    return address;
}
