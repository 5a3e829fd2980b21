/* The threads that a sampler follows, and what it remembers of each. */
#pragma once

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

    struct stack_tail *tail;
    void *engine_state; /* see THREAD_STATE */

    /* The poller's */
    bool may_cool; /* the engine knows enough to leave it unpolled while it is idle */
    bool cpu_noted;
    uint64_t polled_cpu_ns, hot_until_ns;
    uint64_t cpu_ns;
    uint64_t unspent_ns;  /* CPU time that no sample stands for yet */
    uint64_t fraction_ns; /* spent CPU time that did not make a whole sample */

    /* The perf source's */
    pid_t source;        /* the armed thread whose events sample this one, or 0 */
    uint64_t covered_ns; /* since when they do, on every CPU */
    uint64_t stops_from_ns,
        stops_until_ns; /* in between, stops sample it in place of perf events */
    bool refuses_stops;
};

static inline bool is_left_to_stops(const struct sampled_thread *thread, uint64_t time_ns)
{
    return time_ns >= thread->stops_from_ns && time_ns < thread->stops_until_ns;
}

/* What the engine keeps for a thread, zeroed at first. */
#define THREAD_STATE(thread, type)                                                                 \
    ((type *)((thread)->engine_state ? (thread)->engine_state                                      \
                                     : ((thread)->engine_state = NEW(type))))

/* Zero it, then set the selectors. */
struct thread_table {
    struct selector *selectors; /* owned; each is loose until a thread matches it strictly */
    size_t selector_count;

    VEC(struct sampled_thread *) threads;
    struct map by_tid;
    size_t listed_count;
    bool ever_selected;
    bool tightened; /* a selector, since the threads were last matched */
    bool outdated;  /* set it when threads came or went */

    uint64_t listed_ns, described_ns;
    uint64_t listing_cost_ns, describing_cost_ns;
    int64_t allowance_ns;
    thread_list listing;
};

/* Lists again now and then, and sooner if outdated, within a small share of a core. */
bool thread_table_listing_due(const struct thread_table *table, uint64_t now_ns);
/* Frees the threads that have been gone for a while. */
bool thread_table_list(struct thread_table *table, struct inspection *inspection,
                       struct error *error);

/* Between listings, which are rare among many threads, this follows changes of name. */
bool thread_table_describing_due(const struct thread_table *table, uint64_t now_ns);
void thread_table_describe(struct thread_table *table, struct inspection *inspection);

static inline struct sampled_thread *thread_table_find(const struct thread_table *table, pid_t tid)
{
    return map_get(&table->by_tid, (uint64_t)tid);
}

/* Adds a thread that has just started. It replaces one that had the same tid. */
struct sampled_thread *thread_table_add(struct thread_table *table, pid_t tid);
void thread_table_rename(struct thread_table *table, struct sampled_thread *thread,
                         const char *name);

bool thread_table_matches(struct thread_table *table, const struct thread *thread);

void thread_table_free(struct thread_table *table);
