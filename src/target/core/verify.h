/* Whether a file on this machine is the one that a core's process had mapped. */
#pragma once

#include "elf/fragments.h"
#include "target/core/image.h"

/* Consecutive mappings of one file: one copy of a library, or the regions of an archive. */
struct mapped_ranges {
    const struct file_range *items;
    size_t count;
};

enum verdict {
    VERDICT_SAME,
    VERDICT_PLAUSIBLE, /* the core holds none of the library, but its segments have the right sizes
                        */
    VERDICT_REFUSED,
};

/* For a refusal, `reason` continues a sentence that starts with the file's name. */
enum verdict core_verify(const struct core_image *image, struct mapped_ranges ranges,
                         int descriptor, struct error *reason);

/* The library's first page as the core holds it. */
bool head_in_core(const struct core_image *image, struct mapped_ranges ranges,
                  struct elf_head *head);
bool head_in_file(int descriptor, struct elf_head *head);

/* The library's segment that a range comes from, or NULL. */
const Elf64_Phdr *segment_of_range(const struct elf_head *head, struct mapped_ranges ranges,
                                   const struct file_range *range);
