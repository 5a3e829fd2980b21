/* When perf events take samples. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum perf_probe_kind {
    PROBE_CLOCK,       /* once in each period of CPU time */
    PROBE_NEWS,        /* never: it keeps the news coming while breakpoints are paused */
    PROBE_BREAKPOINT,  /* at each call of the function at `value`, unless governor.h pauses it */
    PROBE_FAULT_STACK, /* at one page fault in `value` */
    PROBE_FAULT,       /* at each page fault, without the stack */
};

struct perf_probe {
    enum perf_probe_kind kind;
    uint64_t value;
};

enum {
    PROBE_LIMIT = 3
};

struct perf_options {
    uint64_t period_ns; /* the clock's, or else the least time between samples to make room for */
    /* When to take samples. The first also brings the news. A count of 0 stands for the clock. */
    struct perf_probe probes[PROBE_LIMIT];
    size_t probe_count;
    bool inherit; /* a thread that an armed one starts is sampled from its first instruction */
};
