/* The parts of ELF that must be read from fragments, where libelf wants a whole file. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct elf_note {
    uint32_t type;
    const char *owner;
    size_t owner_size;
    const uint8_t *data;
    size_t size;
};

/* Takes one note off the front of the bytes. Gives false, and takes nothing, if none is whole. */
bool elf_note_next(const uint8_t **bytes, size_t *size, struct elf_note *note);
bool elf_note_is_from(const struct elf_note *note, const char *owner);

enum {
    ELF_HEAD_BYTES = 4096, /* what the kernel keeps of a library that it leaves out of a core */
    ELF_HEAD_SEGMENTS = ELF_HEAD_BYTES / sizeof(Elf64_Phdr),
    BUILD_ID_BYTES = 64,
};

/* What the first page of a program or library says. */
struct elf_head {
    size_t segment_count;
    Elf64_Phdr segments[ELF_HEAD_SEGMENTS];
    char build_id[2 * BUILD_ID_BYTES + 1]; /* hex; empty if the page has none */
};

bool elf_head_parse(const uint8_t *bytes, size_t size, struct elf_head *head);

/* The loaded segment that a mapping comes from, given the load bias. NULL for a gap. */
const Elf64_Phdr *elf_head_segment(const struct elf_head *head, uint64_t bias, uint64_t start,
                                   uint64_t end, uint64_t file_offset);
/* The load bias, were the file's first byte at `address`. */
uint64_t elf_head_bias(const struct elf_head *head, uint64_t address);
