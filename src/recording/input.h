/* What the readers of recordings share. */
#pragma once

#include "base/span.h"
#include "model/event.h"

/* Zero it, then set the first four. */
struct recording_input {
    struct span bytes;
    const char *name; /* the title, if the file names no JVM */
    struct stack_table *table;
    struct event_sink sink;

    bool is_cut; /* the file ends too soon; what was whole has been read */
};
