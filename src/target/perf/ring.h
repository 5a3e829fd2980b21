/* One CPU's ring, and the records in it. */
#pragma once

#include <linux/perf_event.h>

#include "base/map.h"
#include "base/text.h"
#include "base/vec.h"
#include "target/snapshot.h"

/* What perf_ring_drain expects of every event. */
#define PERF_SAMPLE_FIELDS                                                                         \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |                 \
     PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

enum {
    /* A record's size has 16 bits, and every sample takes all of that, however short its stack. */
    PERF_RECORD_LIMIT = 65536,
    PERF_STACK_COPY = 65528,
    THROTTLE_SLOTS = 256,
};

struct perf_sample {
    uint64_t time_ns; /* monotonic, like all times here */
    pid_t tid;
    pid_t source; /* the armed thread whose event this is, or was inherited from */
    uint64_t event_id;
    size_t probe;                /* an index into perf_options.probes */
    uint64_t address, page_size; /* of a page fault; the size is 0 where the kernel does not tell */
    bool inherited;
    struct registers registers;
    size_t kernel_start, kernel_count; /* in perf_batch.kernel_pcs, innermost first */
    size_t stack_start, stack_size;    /* in perf_batch.stacks */
};

enum perf_news_kind {
    PERF_THREAD_STARTED,
    PERF_THREAD_NAMED,
    PERF_THREAD_EXITED,
};

/* Comes only from threads that are armed, or that inherited events. */
struct perf_news {
    uint64_t time_ns;
    enum perf_news_kind kind;
    pid_t tid;
    pid_t creator; /* PERF_THREAD_STARTED */
    char name[16]; /* PERF_THREAD_NAMED */
};

/* Reuse one between calls. A zeroed one is empty. */
struct perf_batch {
    VEC(struct perf_sample) samples;
    VEC(struct perf_news) news; /* in order of time */
    VEC(uint64_t) kernel_pcs;
    struct text stacks;
    uint64_t lost;
    uint64_t cost_ns, paused_ns; /* see governor.h */
    bool library_loaded;
};

void perf_batch_free(struct perf_batch *batch);

struct perf_ring {
    int cpu;
    int descriptor; /* of the event that owns the ring */
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; /* of `data`: a power of two */
    bool was_full;
    uint64_t lost_in_records, lost_counted;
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
    struct map stack_bases;             /* by tid */
    bool has_addresses, has_page_sizes; /* besides PERF_SAMPLE_FIELDS */
    uint64_t hits;                      /* samples, kept or lost, since the governor last looked */
    uint64_t period_ns;
    uint64_t throttled_ns; /* that does not yet make a lost sample */
    struct perf_throttle {
        uint64_t stream, time_ns;
    } throttles[THROTTLE_SLOTS];
    uint8_t unwrapped[PERF_RECORD_LIMIT];
};

/* Sets errno on failure. */
bool perf_ring_map(struct perf_ring *ring, size_t size);
void perf_ring_unmap(struct perf_ring *ring);
void perf_ring_drain(struct perf_ring *ring, struct perf_inbox *inbox);
/* The ring has lost at least `total` records in its life. Counts those that are news. */
void perf_ring_note_lost(struct perf_ring *ring, struct perf_inbox *inbox, uint64_t total);
