/* pprof for a reader with wishes of its own. formats.h has the writer of files. */
#pragma once

#include "base/text.h"
#include "model/profile.h"

struct pprof_type {
    const char *name, *unit;
};

struct pprof_layout {
    /* A sample's values, but for those that have no name. `amount` is time or bytes. */
    struct pprof_type count, resident, amount;
    struct pprof_type period;
    bool labels_threads;
};

struct pprof_limits {
    size_t samples;
    size_t bytes;        /* the last sample may go beyond */
    size_t locations;    /* of a sample; a deeper one loses its outer frames, and says so */
    size_t string_bytes; /* a longer string loses its end */
};

/* Encodes the profile's stacks from `first` on, uncompressed. Gives the first that did not fit. */
size_t pprof_encode(struct text *encoded, const struct profile *profile, size_t first,
                    const struct pprof_layout *layout, const struct pprof_limits *limits);
