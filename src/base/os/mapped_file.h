/* A read-only mapping of a file that someone else may truncate at any moment. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mapped_file {
    const uint8_t *bytes;
    size_t size;
    /*
     * Touching a page that the file has lost sets this in place of raising SIGBUS, and the page
     * then reads as zeros. So check it after reading, and before believing what was read.
     */
    volatile sig_atomic_t truncated;
    struct mapped_file *next;
};

/* NULL, with errno set, unless it is a regular file with contents. Not for concurrent use. */
struct mapped_file *mapped_file_open(int descriptor);
/* Takes what has been read out of the resident memory. It can still be read again. */
void mapped_file_release(const struct mapped_file *file);
/* Accepts NULL. */
void mapped_file_close(struct mapped_file *file);
