/* All of a process's mappings, each with its bytes: those that are resident, or in the core. */
#pragma once

#include "model/vitals.h"
#include "target/target.h"

struct area {
    uint64_t start, end, bytes;
    enum {
        AREA_ANONYMOUS,
        AREA_INACCESSIBLE,
        AREA_FILE,
        AREA_Z_HEAP,
        AREA_BREAK, /* malloc's first arena */
        AREA_FIRST_STACK,
    } kind;
};

struct areas {
    VEC(struct area) list; /* by address */
    struct figure swapped;
    int pages; /* a live process's pagemap, or -1 */
};

/* Call areas_free whether or not it succeeds. */
bool areas_read(struct target *target, struct areas *areas);
void areas_free(struct areas *areas);

/* Of a part of one area. The kernel joins neighbouring mappings, whatever they are for. */
uint64_t area_bytes_in(const struct areas *areas, const struct area *area, uint64_t start,
                       uint64_t end);
