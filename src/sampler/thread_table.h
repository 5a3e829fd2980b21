/* The threads that a sampler follows, and what it remembers of each. */
#pragma once

#include "model/profile.h"
#include "sampler/stack_tail.h"
#include "stack/threads.h"

struct sampled_thread {
    struct thread thread; /* only the tid, until it has been listed */
    char *name;           /* never NULL */
    bool matches;         /* the selectors */
    bool selected;        /* it matches, or it may carry a virtual thread that does */
    bool is_carrier;
    bool born_while_sampling;
    bool listed;
    bool exited;
    bool active;     /* sampled since the last listing, and so worth describing again */
    unsigned unseen; /* listings in a row that did not have it */

    struct profile_stack *resting_stack; /* wall mode: holds until the thread runs */
    struct profile_stack *running_stack; /* the last one taken while it ran */
    uint64_t owed;                       /* wall mode: samples that await a running stack */

    /* From polls */
    bool polled;
    uint64_t cpu_ns, run_count;
    uint64_t polled_cpu_ns;
    uint64_t hot_until_ns, next_rest_check_ns;
    uint64_t unspent_ns;  /* CPU time since its last stack */
    uint64_t fraction_ns; /* CPU time that does not yet make a sample */

    /* perf events */
    pid_t source;        /* the armed thread whose events sample this one, or 0 */
    uint64_t covered_ns; /* since when they do, on every CPU */
    struct stack_tail *tail;
};

/* Zero it, then set the selectors. */
struct roster {
    const char *const *selectors;
    size_t selector_count;

    VEC(struct sampled_thread *) threads;
    struct map by_tid;
    size_t listed_count;
    bool ever_selected;
    bool outdated; /* set it when threads came or went */

    uint64_t listed_ns;
    uint64_t listing_cost_ns;
    int64_t allowance_ns;
    thread_list listing;
};

/* Lists again now and then, and sooner if outdated, within a small share of a core. */
bool roster_listing_due(const struct roster *roster, uint64_t now_ns);
/* Frees the threads that have been gone for a while. */
bool roster_list(struct roster *roster, struct inspection *inspection, struct error *error);

static inline struct sampled_thread *roster_find(const struct roster *roster, pid_t tid)
{
    return map_get(&roster->by_tid, (uint64_t)tid);
}

/* Adds a thread that has just started. It replaces one that had the same tid. */
struct sampled_thread *roster_add(struct roster *roster, pid_t tid);
void roster_rename(struct roster *roster, struct sampled_thread *thread, const char *name);

bool roster_matches(struct roster *roster, const struct thread *thread);

void roster_free(struct roster *roster);
