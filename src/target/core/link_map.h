/*
 * The list of mapped files can be missing from a core: the kernel drops one that is too long, and
 * gcore writes it last, where a cut takes it. The dynamic linker's list still names the libraries.
 */
#pragma once

#include "target/core/image.h"

/* Adds the libraries' ranges to the image's notes. */
void core_recover_libraries(struct core_image *image);
