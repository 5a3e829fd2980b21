/* Buffered output to a descriptor. The first failure sticks, and later output is dropped. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

struct writer {
    int descriptor;
    struct text text; /* append here, then call writer_drain */
    int failure;      /* an errno value, or 0 */
    /*
     * For a pipe that may stay full. Once this descriptor is readable, or if `impatient`, a second
     * without room fails with EINTR. 0 for none.
     */
    int interrupt;
    bool impatient;
};

/* Writes the buffer out if it has grown large. Cheap enough to call after every record. */
void writer_drain(struct writer *writer);
/* Writes all that is buffered. Returns false if any write so far failed. */
bool writer_flush(struct writer *writer);
void writer_free(struct writer *writer);
