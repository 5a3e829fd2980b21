/* A 64-bit little-endian ELF file, or just its first page, read in place. Nothing in it is trusted.
 */
#pragma once

#include <elf.h>

#include "base/os/mapped_file.h"
#include "base/span.h"
#include "base/vec.h"

/* No section is inflated beyond this. libjvm's .debug_info takes about 250 MB. */
#define INFLATED_SECTION_LIMIT (UINT64_C(2) << 30)

/* Program headers. */
struct elf_segments {
    const Elf64_Phdr *items;
    size_t count;
};

struct elf_file {
    struct span contents;
    Elf64_Ehdr header;
    struct elf_segments segments; /* none unless all are there */
    struct span sections;         /* the section headers */
    struct span section_names;
    struct mapped_file *mapping;
    VEC(uint8_t *) owned;
    VEC(struct inflation *) inflations;
};

bool elf_header_valid(const Elf64_Ehdr *header);

/* NULL on failure, with ENOMEM in errno if that was why. The second always takes `bytes` over. */
struct elf_file *elf_file_open(int descriptor);
struct elf_file *elf_file_adopt(uint8_t *bytes, size_t size);
/* Accepts NULL. */
void elf_file_close(struct elf_file *file);

static inline void elf_file_cleanup(struct elf_file **file)
{
    elf_file_close(*file);
}

#define AUTO_ELF __attribute__((cleanup(elf_file_cleanup)))

enum {
    ELF_HEAD_BYTES = 4096 /* what the kernel keeps of a library that it leaves out of a core */
};

/* A copy of a file's first page. NULL unless that holds the program headers. */
struct elf_file *elf_head_copy(const uint8_t *bytes, size_t size);
struct elf_file *elf_head_read(int descriptor);

const Elf64_Phdr *elf_segment_of_type(struct elf_segments segments, uint32_t type);
/* The loaded segment whose contents hold an address, as the file gives addresses. */
const Elf64_Phdr *elf_segment_at(struct elf_segments segments, uint64_t file_address);
bool elf_segments_equal(struct elf_segments a, struct elf_segments b);
/* What the loader added to the file's addresses, if its first byte is mapped at `start`. */
uint64_t elf_load_bias(struct elf_segments segments, uint64_t start);

/* Whether the file shrank while it was read, so that what was read is void. Accepts NULL. */
bool elf_file_truncated(const struct elf_file *file);

/* These find only sections whose contents are in the file. The last two accept NULL. */
bool elf_section_at(const struct elf_file *file, size_t index, Elf64_Shdr *section);
bool elf_section_named(const struct elf_file *file, const char *name, Elf64_Shdr *section);
bool elf_section_of_type(const struct elf_file *file, uint32_t type, Elf64_Shdr *section);

/* The size after inflation. */
uint64_t elf_section_size(const struct elf_file *file, const Elf64_Shdr *section);
/* Inflates the section if need be. The bytes last as long as the file. */
struct span elf_section_contents(struct elf_file *file, const Elf64_Shdr *section);
/* Lets an idle CPU inflate it meanwhile. */
void elf_section_prefetch(struct elf_file *file, const Elf64_Shdr *section);
/* The section's bytes as they are stored. Accepts NULL. */
struct span elf_section_stored(const struct elf_file *file, const char *name);

struct elf_note {
    uint32_t type;
    struct span owner, data;
};

/* Takes one note off the front. Gives false, and takes nothing, if none is whole. */
bool elf_note_next(struct span *notes, uint64_t alignment, struct elf_note *note);

struct span elf_file_build_id(const struct elf_file *file);
struct span elf_notes_build_id(struct span notes, uint64_t alignment);
/* Lower-case hex, for the caller to free. */
char *build_id_text(struct span build_id);
