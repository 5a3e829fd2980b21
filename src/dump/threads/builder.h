/* A dump that is being gathered: the model, and beside it what leads back into the JVM. */
#pragma once

#include "hotspot/threads/monitor.h"
#include "hotspot/threads/safepoint.h"
#include "model/dump.h"
#include "stack/walker.h"

struct dump_options {
    struct selector *selectors; /* one that matches nothing is loosened */
    size_t selector_count;
    bool may_stop; /* running threads, to copy them */
    bool locals;
    bool unmounted_virtual;
    bool keep_snapshots;
    bool jstack_details;
    bool for_why;
    uint64_t watch_ns;           /* how long to watch a live JVM first */
    bool freeze;                 /* a live JVM, while its threads are read */
    const struct vitals *vitals; /* without a watch: a reading of the caller's, or NULL */
};

/* What a lock says of its owner, before that is matched with a thread. */
struct owner_clue {
    struct lock_owner owner;
    uint64_t thread_object; /* its java.lang.Thread, where the clue came from that */
    const char *ended_name; /* if that had ended: read at once, since a collection may move it */
    uint64_t queue_node;    /* the waiter's own, which each new wait for a lock allocates; or 0 */
};

/* By address: the executor that a thread works for, and the tasks and stages that it is running. */
struct thread_tasks {
    uint64_t pool;
    uint64_t running[6];
    size_t count;
};

struct thread_capture {
    struct thread_tasks tasks;
    const struct frame *frames; /* one for each of the thread's sites */
    enum walk_end end;
    struct snapshot *snapshot; /* only with keep_snapshots, and for cores */
    uint64_t run_count;        /* as in a snapshot */
    struct owner_clue clue;    /* of what it waits for */
    bool wait_seen_in_frame;   /* one of its frames names the awaited monitor's object too */
    uint64_t heap_epoch;       /* in which its addresses hold; 0 if the heap was not read */
    bool code_moved;           /* code may have been freed between its capture and its walk */
};

struct dump_builder {
    struct inspection *inspection;
    struct dump_options options;
    struct dump dump;
    VEC(struct thread_capture) captures; /* one for each of the dump's threads */
    bool frozen;                         /* by options.freeze */
    bool defers_names;                   /* native frames have none yet */
    unsigned look;                       /* 0 for the first, which captures every thread */
    struct map variables;                /* by method */
    struct map values;                   /* by the address of a local_list */
    struct map virtual_threads;          /* from ids to indexes */
    uint64_t heap_patience_ns;           /* for every heap_guard of the dump */
    struct surroundings *surroundings;   /* see dump/outside/, which sets these two */
    void (*free_surroundings)(struct surroundings *around);
    bool lists_unmounted;
    VEC(size_t) displaced;  /* virtual threads whose carrier was captured again, without them */
    uint64_t listing_epoch; /* in which the addresses of the unmounted threads are right */
    uint32_t collections_at_listing;
    const char *virtual_gap; /* why some virtual threads are missing, or NULL */
    struct {
        uint64_t witness; /* a JavaThread that the VM has counted in, or 0 */
        struct safepoint_details details;
        uint32_t first_counter;
        uint64_t first_seen_ns;
    } safepoint;
    struct {
        uint32_t collections;
        uint64_t first_seen_ns;
    } gc_lockout;
};

static inline struct dump_thread *thread_at(const struct dump_builder *builder, size_t index)
{
    return &builder->dump.threads.items[index];
}

static inline struct thread_capture *capture_of(const struct dump_builder *builder,
                                                const struct dump_thread *thread)
{
    return &builder->captures.items[thread - builder->dump.threads.items];
}

/* The threads may move, so keep indexes across this and not pointers. */
static inline size_t builder_add_thread(struct dump_builder *builder, struct thread thread)
{
    VEC_PUSH(&builder->dump.threads, {.thread = thread});
    VEC_PUSH(&builder->captures, {0});
    return builder->captures.count - 1;
}

/* Frees the dump too. */
void dump_builder_free(struct dump_builder *builder);

/* A virtual thread only borrows its carrier's. */
void drop_snapshot(struct dump_builder *builder, struct dump_thread *thread);
