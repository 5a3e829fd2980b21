/* The threads that a report shows, in the order that it shows them. */
#pragma once

#include "model/dump.h"
#include "report/dump/formats.h"

struct shown_thread {
    const struct dump_thread *thread;
    size_t leader;     /* the position of the first thread with the same stack; its own if none */
    size_t group_size; /* for a leader */
};

struct dump_order {
    VEC(struct shown_thread) shown;
    size_t *positions; /* for each of the dump's threads; NO_THREAD if it is not shown */
};

/* A crashed thread comes first. Threads of one group follow each other. */
void dump_order_init(struct dump_order *order, const struct dump *dump, struct dump_style style);
void dump_order_free(struct dump_order *order);
