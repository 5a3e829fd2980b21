/* A made-up process that has loaded one ELF image. The unit tests and the fuzzers share it. */
#pragma once

#include "base/span.h"
#include "target/target.h"

#define IMAGE_BASE UINT64_C(0x7f0000000000)

enum image_source {
    IMAGE_IN_MEMORY = 1,
    IMAGE_IN_FILE = 2,
    IMAGE_AS_VDSO = 4 | IMAGE_IN_MEMORY,
};

/* The image must outlast the target. Its machine decides the CPU. */
struct target *image_target_new(struct span image, unsigned sources);

/* The descriptor of the target's own copy of the file, or -1. */
int image_target_file(const struct target *target);
/* How often the mapped file was asked for. */
int image_target_opens(const struct target *target);
