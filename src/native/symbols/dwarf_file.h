/* The part of a file's DWARF that inlines and lines need, opened with libdw. */
#pragma once

#include <elfutils/libdw.h>

#include "elf/file.h"
#include "native/section_view.h"

/* A zeroed one is closed. */
struct dwarf_file {
    struct section_view view;
    Dwarf *dwarf;
};

/* The bytes that opening would need, after inflation. */
uint64_t dwarf_file_size(const struct elf_file *file);
void dwarf_file_prefetch(struct elf_file *file);
bool dwarf_file_open(struct dwarf_file *opened, struct elf_file *file);
void dwarf_file_close(struct dwarf_file *opened);
