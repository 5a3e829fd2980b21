#include "native/symbols/dwarf_file.h"

/* Location lists, macros and name indexes are large, and say nothing about lines. */
static const char *const needed[] = {
    ".debug_info",     ".debug_abbrev",      ".debug_aranges", ".debug_line",   ".debug_str",
    ".debug_line_str", ".debug_str_offsets", ".debug_addr",    ".debug_ranges", ".debug_rnglists",
};

uint64_t dwarf_file_size(const struct elf_file *file)
{
    uint64_t total = 0;
    Elf64_Shdr section;
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (elf_section_named(file, needed[i], &section) &&
            __builtin_add_overflow(total, elf_section_size(file, &section), &total))
            return UINT64_MAX;
    return total;
}

/* libdw takes it on trust that the last string of a string section ends. */
static struct span whole_strings(struct span strings)
{
    const uint8_t *last = strings.size ? memrchr(strings.bytes, '\0', strings.size) : NULL;
    return span_part(strings, 0, last ? (size_t)(last - strings.bytes) + 1 : 0);
}

void dwarf_file_prefetch(struct elf_file *file)
{
    Elf64_Shdr section;
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (elf_section_named(file, needed[i], &section))
            elf_section_prefetch(file, &section);
}

bool dwarf_file_open(struct dwarf_file *opened, struct elf_file *file)
{
    dwarf_file_prefetch(file);
    struct viewed_section viewed[COUNT_OF(needed)];
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        Elf64_Shdr section;
        viewed[i] = (struct viewed_section){.name = needed[i]};
        if (!elf_section_named(file, needed[i], &section))
            continue;
        viewed[i].contents = elf_section_contents(file, &section);
        if (!viewed[i].contents.bytes)
            return false;
        if (strcmp(needed[i] + strlen(needed[i]) - 4, "_str") == 0)
            viewed[i].contents = whole_strings(viewed[i].contents);
    }
    if (section_view_open(&opened->view, file->header.e_machine, viewed, COUNT_OF(viewed)))
        opened->dwarf = dwarf_begin_elf(opened->view.elf, DWARF_C_READ, NULL);
    return opened->dwarf != NULL;
}

void dwarf_file_close(struct dwarf_file *opened)
{
    dwarf_end(opened->dwarf);
    section_view_close(&opened->view);
    opened->dwarf = NULL;
}
