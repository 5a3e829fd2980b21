/* The files that a core's process had mapped: each is looked for and checked on first use. */
#pragma once

#include "target/core/image.h"
#include "target/core/search.h"

struct core_files;

struct core_files *core_files_new(const struct core_image *image,
                                  const struct core_options *options, struct error *error);
/* Accepts NULL. */
void core_files_free(struct core_files *files);

/* Names, in one notice, the libraries of a cut core that are in use on weak evidence. */
void core_files_tell_of_unchecked(struct core_files *files);

/* Ranges are those of image->notes.files. */
bool core_files_is_executable(struct core_files *files, const struct file_range *range);

/* A new descriptor for the very file, or -1. */
int core_files_open_mapped(struct core_files *files, const struct file_range *range,
                           struct error *error);

/* A file that was not mapped, and so cannot be checked: in the sysroot, or beside a moved file. */
int core_files_open_other(struct core_files *files, const char *path);

/* Reads bytes that the core lacks, if the file is sure to have them. Gives the length. */
size_t core_files_read(struct core_files *files, const struct file_range *range, uint64_t address,
                       void *buffer, size_t size);
