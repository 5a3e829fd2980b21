/* Whether a file on this machine is the one that a core's process had mapped. */
#pragma once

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

/* The library's first page as the core holds it, for the caller to close; or NULL. */
struct elf_file *head_in_core(const struct core_image *image, struct mapped_ranges ranges);

/* The library's segment that a range comes from. NULL for a gap. */
const Elf64_Phdr *segment_of_range(const struct elf_file *head, struct mapped_ranges ranges,
                                   const struct file_range *range);
