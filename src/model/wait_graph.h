/*
 * Who waits for whom. A wait needs one thread, all of several, or any of several. Each thread is
 * given the one that stands most firmly in its way, so that every path ends at a root or in a
 * cycle.
 */
#pragma once

#include "model/dump.h"

struct wait_node {
    size_t next; /* the thread in its way, or NO_THREAD */
    size_t root; /* where its path ends: at a thread without `next`, or a cycle's first member */
    bool on_cycle;
    bool stuck; /* no thread that can go on, and no timeout, will ever end its wait */
};

struct wait_graph {
    struct wait_node *nodes; /* one for each of the dump's threads */
    VEC(size_t) cycles;      /* the first member of each: the one with the lowest index */
};

void wait_graph_build(struct wait_graph *graph, const struct dump *dump);
void wait_graph_free(struct wait_graph *graph);

/* The cycle that `first` is on, from there. */
struct cycle wait_graph_cycle(const struct wait_graph *graph, size_t first, struct arena *arena);

/* The cycle's members first, and then all other threads that must be stuck for it to be. */
void wait_graph_knot(const struct wait_graph *graph, const struct dump *dump,
                     const struct cycle *cycle, index_list *knot);
