#pragma once

#include "model/event.h"

struct sampler_options {
    enum sample_mode mode;
    double rate;
    bool may_use_perf, must_use_perf;
    bool may_stop;
    bool unmounted_virtual; /* in wall mode */
    bool wants_holders;     /* in lock mode */
    bool at_once; /* load symbols as samples need them, which delays those, and not beforehand */
    bool sleeps_long;    /* the caller has its own way to learn of the JVM's end */
    bool unnamed_kernel; /* its symbols take some MB, and a tenth of a second to load */
    const char *const *selectors;
    size_t selector_count;

    /* Several samplers can share a table and a sink. */
    const char *title;
    struct stack_table *table;
    struct event_sink sink;
};
