/* What a core itself holds: its notes, and the memory that was written to it. */
#pragma once

#include "elf/file.h"
#include "target/core/input.h"
#include "target/core/notes.h"

struct core_segment {
    uint64_t start, end;
    uint64_t offset;  /* in the core */
    uint64_t written; /* how many of its bytes the core should hold; the rest were left out */
    uint64_t held;    /* how many it does hold: fewer, if it was cut short */
    uint32_t flags;   /* PF_R, PF_W, PF_X */
};

struct core_image {
    struct core_input input;
    const struct cpu *cpu;
    uint64_t whole_size; /* before any cut */
    bool notes_intact;
    VEC(struct core_segment) segments; /* by address; none overlap */
    struct core_notes notes;
};

/* Takes an image that has only its input. Call core_image_close whether or not it succeeds. */
bool core_image_open(struct core_image *image, struct error *error);
void core_image_close(struct core_image *image);

/* The segment that holds the address or else the next one; NULL if there is neither. */
const struct core_segment *core_segment_from(const struct core_image *image, uint64_t address);
const struct core_segment *core_segment_at(const struct core_image *image, uint64_t address);

/* Gives the length of the prefix that the core holds. */
size_t core_image_read(const struct core_image *image, uint64_t address, void *buffer, size_t size);
/* The first page of the library that is mapped at the address, for the caller to close; or NULL. */
struct elf_file *core_image_head(const struct core_image *image, uint64_t address);
