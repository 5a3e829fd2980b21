/* Writes a small shared library for either CPU from machine code and CFI instructions. */
#pragma once

#include <elf.h>

#include "base/span.h"

#define BYTES(literal)                                                                             \
    {                                                                                              \
        (const uint8_t *)(literal), sizeof(literal) - 1                                            \
    }

enum {
    MADE_FUNCTION_LIMIT = 8,
    MADE_FUNCTION_SPACING = 128,
    MADE_CODE_ADDRESS = 0x1000,
};

struct made_function {
    const char *name; /* exported; NULL for none */
    struct span code;
    struct span cfi; /* no bytes: no entry. They start from the state at a function's entry. */
};

struct made_library {
    Elf64_Ehdr header;
    Elf64_Phdr segments[4];
    struct {
        Elf64_Nhdr header;
        char name[4];
        uint8_t id[8];
    } note;
    Elf64_Dyn dynamic[5];
    uint32_t hash[2];
    Elf64_Sym symbols[1 + MADE_FUNCTION_LIMIT];
    char names[256];
    struct {
        uint8_t encodings[4];
        int32_t frames;
        uint32_t count;
        int32_t table[MADE_FUNCTION_LIMIT][2];
    } index;
    uint8_t frames[1024];
    _Alignas(MADE_CODE_ADDRESS) uint8_t code[MADE_FUNCTION_LIMIT][MADE_FUNCTION_SPACING];
};

/* Its build id is 0102030405060708. */
struct span make_library(struct made_library *library, uint16_t machine,
                         const struct made_function *functions, size_t count);
