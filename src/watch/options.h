#pragma once

#include "native/modules.h"

struct watch_options {
    const char *folder;
    uint64_t folder_limit; /* in bytes */
    const char *command;   /* to run after an incident, or NULL */
    double rate;
    bool may_stop;
    bool excuses_routine_end;     /* as with status 0, which is then no incident */
    struct native_options native; /* for incidents */
    struct pusher *pusher;        /* started, or NULL */
    uint64_t push_period_ns;

    /* 0 for none */
    uint64_t pause_limit_ns;
    double cpu_limit, heap_limit; /* in per cent: of one CPU, and of the heap's limit */
};

/* For the inspection that stays open. DWARF would take more memory than all the rest. */
static inline struct native_options watch_native_options(const struct watch_options *options)
{
    struct native_options native = options->native;
    native.debuginfo = DEBUGINFO_NONE;
    return native;
}
