/* One CPU's ring, and the records in it. */
#pragma once

#include <linux/perf_event.h>

#include "base/map.h"
#include "target/perf/perf.h"

/* What perf_ring_drain expects of every event. */
#define PERF_SAMPLE_FIELDS                                                                         \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |                 \
     PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

enum {
    /* A record's size has 16 bits, and every sample takes all of that, however short its stack. */
    PERF_RECORD_LIMIT = 65536,
    PERF_STACK_COPY = 65528,
};

struct perf_ring {
    int cpu;
    int descriptor; /* of the event that owns the ring */
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; /* of `data`: a power of two */
};

struct perf_mapping {
    uint64_t time_ns;
    uint64_t start, end;
};

/* Where the records of all rings go. */
struct perf_inbox {
    pid_t pid;
    const struct cpu *cpu;
    struct perf_batch batch;
    VEC(struct perf_mapping) mappings;
    struct map stack_bases; /* by tid */
    uint8_t unwrapped[PERF_RECORD_LIMIT];
};

/* Sets errno on failure. */
bool perf_ring_map(struct perf_ring *ring, size_t size);
void perf_ring_unmap(struct perf_ring *ring);
void perf_ring_drain(struct perf_ring *ring, struct perf_inbox *inbox);
