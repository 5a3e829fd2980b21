/* Every thread's stack at about one time, and what follows from them. */
#pragma once

#include "dump/locks.h"
#include "model/location.h"
#include "stack/walker.h"

enum finding_kind {
    FINDING_CRASH,
    FINDING_DEADLOCK,
    FINDING_SAFEPOINT,
};

struct finding {
    enum finding_kind kind;
    const size_t *threads; /* indexes into dump.threads */
    size_t thread_count;
    const char *const *lines; /* a headline, then its explanation; raw, like all strings here */
    size_t line_count;
    const char *signal; /* a crash's, or NULL */
    bool unconfirmed;   /* a safepoint of a JVM that could not move */
    size_t frame;       /* the frame of the first thread in which a crash began; otherwise 0 */
    bool has_address;
    uint64_t address;
};

struct dump_thread {
    struct thread thread;
    bool selected; /* by --thread, or because a finding names it; reports show no other */
    bool captured; /* a thread that is not selected is left alone while it runs */
    bool exited;
    bool cpu_known;
    uint64_t cpu_ns;
    uint64_t run_count; /* as in a snapshot */
    struct thread_locks locks;
    const struct frame *frames;
    const struct site **sites; /* one for each frame */
    size_t frame_count;
    enum walk_end end;
    const char *incomplete_reason; /* NULL if the stack is complete */
    struct snapshot *snapshot;     /* only with keep_snapshots, and for cores */
    struct local_list **locals;    /* see thread_locals */
    bool heap_moved;    /* a collection ran while it was read: its references may be stale */
    bool code_moved;    /* code may have been freed between its capture and its walk */
    size_t partner;     /* see dump_partner */
    const char *pinned; /* why a mounted virtual thread cannot unmount; NULL if it can */
};

struct dump_options {
    const char *const *selectors;
    size_t selector_count;
    bool may_stop; /* running threads, to copy them */
    bool locals;
    bool unmounted_virtual;
    bool keep_snapshots;
    /* For a frozen target: called once all is read, before debug files are. May be NULL. */
    void (*thaw)(struct target *target);
};

struct dump {
    struct inspection *inspection;
    struct dump_options options;
    VEC(struct dump_thread) threads;
    VEC(struct finding) findings;
    VEC(struct cycle) cycles;
    struct map variables;       /* by method */
    struct map virtual_threads; /* from ids to indexes */
    uint32_t collections_at_listing;
    const char *virtual_gap; /* why some virtual threads are missing, or NULL */
    struct arena arena;
};

/* Captures, walks and analyses. Call dump_free whether or not it succeeds. */
bool dump_take(struct inspection *inspection, const struct dump_options *options, struct dump *dump,
               struct error *error);
void dump_free(struct dump *dump);

/*
 * Captures and walks these threads, afresh if they were captured before. It may add virtual
 * threads, so keep indexes across it and not pointers.
 */
void dump_capture(struct dump *dump, const size_t *indexes, size_t count);

/* Gives the thread a copy of the stack's frames, with their sites. `snapshot` may be NULL. */
void dump_set_stack(struct dump *dump, struct dump_thread *thread, const struct stack *stack,
                    const struct snapshot *snapshot);

/* Records whether a collection ran while the thread was being read. */
void dump_note_collection(struct dump *dump, struct dump_thread *thread, bool collected);
