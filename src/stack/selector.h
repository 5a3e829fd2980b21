/* Which threads a word of the user's means: for --thread, and in the REPL. */
#pragma once

#include <stddef.h>

#include "model/thread.h"

enum {
    KERNEL_NAME_LENGTH = 15
};

/* From the strictest to the loosest. Each takes in the earlier ones, and an id is always an id. */
enum selector_reading {
    AS_ID_OR_NAME, /* a tid, a 0x nid, # and a Java id, or a whole name */
    AS_GLOB,
    AS_PART_OF_NAME, /* in any case */
    READING_COUNT
};

struct selector {
    const char *text;
    enum selector_reading reading;
};

/* For free(). */
struct selector *selectors_new(const char *const *words, size_t count,
                               enum selector_reading reading);

/* No selector at all matches every thread. */
bool thread_matches(const struct thread *thread, const struct selector *selectors, size_t count);
