/*
 * Shows libdw a chosen few sections as an ELF file. Given the real file it would inflate every
 * section without a limit, and open the paths named in it. This way it also reads sections that
 * were copied from the target's memory.
 */
#pragma once

#include <libelf.h>

#include "base/span.h"

struct viewed_section {
    const char *name;
    uint64_t file_address;
    struct span contents; /* must outlast the view; left out if empty */
};

/* A zeroed one is closed. */
struct section_view {
    Elf *elf;
    struct view_image *image;
};

bool section_view_open(struct section_view *view, uint16_t elf_machine,
                       const struct viewed_section *sections, size_t count);
void section_view_close(struct section_view *view);
