#include "made_library.h"

#include <stddef.h>

#define AT(member) offsetof(struct made_library, member)

enum {
    ENTRY_SIZE = 96
};

static Elf64_Phdr segment(uint32_t type, uint64_t offset, uint64_t size)
{
    return (Elf64_Phdr){type, PF_R | PF_X, offset, offset, offset, size, size, 4};
}

static void write_headers(struct made_library *library, uint16_t machine, size_t count)
{
    *library = (struct made_library){
        .header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = machine,
                   .e_phoff = AT(segments),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 4},
        .segments = {segment(PT_LOAD, 0, sizeof *library),
                     segment(PT_NOTE, AT(note), sizeof library->note),
                     segment(PT_DYNAMIC, AT(dynamic), sizeof library->dynamic),
                     segment(PT_GNU_EH_FRAME, AT(index), sizeof library->index)},
        .note = {{4, 8, NT_GNU_BUILD_ID}, "GNU", {1, 2, 3, 4, 5, 6, 7, 8}},
        .dynamic = {{DT_HASH, {AT(hash)}},
                    {DT_SYMTAB, {AT(symbols)}},
                    {DT_STRTAB, {AT(names)}},
                    {DT_STRSZ, {sizeof library->names}}},
        .hash = {0, (uint32_t)count + 1},
        .index = {.encodings = {1, 0x1b, 0x03, 0x3b}, .frames = AT(frames) - AT(index.frames)},
    };
    /* Both count code in bytes and data in words. */
    static const char x86_64[] = "\x5c\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\x07\x08\x90\x01";
    static const char aarch64[] = "\x5c\0\0\0\0\0\0\0\1zR\0\1\x78\x1e\1\x1b\x0c\x1f\0\0\0";
    memcpy(library->frames, machine == EM_AARCH64 ? aarch64 : x86_64, sizeof x86_64);
}

static void add_entry(struct made_library *library, size_t start,
                      const struct made_function *function)
{
    uint32_t number = library->index.count++;
    size_t offset = (number + 1) * (size_t)ENTRY_SIZE;
    size_t address = AT(frames) + offset;
    uint32_t fields[] = {ENTRY_SIZE - 4, (uint32_t)offset + 4, (uint32_t)(start - address - 8),
                         (uint32_t)function->code.size};
    memcpy(library->frames + offset, fields, sizeof fields);
    span_copy(function->cfi, 0, library->frames + offset + sizeof fields + 1, function->cfi.size);
    library->index.table[number][0] = (int32_t)(start - AT(index));
    library->index.table[number][1] = (int32_t)(address - AT(index));
}

struct span make_library(struct made_library *library, uint16_t machine,
                         const struct made_function *functions, size_t count)
{
    write_headers(library, machine, count);
    uint32_t name = 1;
    for (size_t i = 0; i < count; i++) {
        const struct made_function *function = &functions[i];
        size_t start = AT(code) + i * MADE_FUNCTION_SPACING;
        span_copy(function->code, 0, library->code[i], function->code.size);
        if (function->cfi.bytes)
            add_entry(library, start, function);
        if (!function->name)
            continue;
        library->symbols[i + 1] = (Elf64_Sym){
            name, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, start, function->code.size};
        memcpy(library->names + name, function->name, strlen(function->name) + 1);
        name += (uint32_t)strlen(function->name) + 1;
    }
    return (struct span){(const uint8_t *)library, sizeof *library};
}
