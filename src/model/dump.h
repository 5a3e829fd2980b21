/*
 * Every thread's stack at about one time, and what follows from them. Strings are raw, and NULL
 * where they are unknown.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "model/crash.h"
#include "model/finding.h"
#include "model/heap.h"
#include "model/location.h"
#include "model/locks.h"
#include "model/safepoint.h"
#include "model/target_info.h"
#include "model/thread.h"
#include "model/vitals.h"

struct local {
    const char *name;
    const char *type;        /* as Java source spells it */
    const char *text;        /* the value, or in angle brackets the reason why there is none */
    const char *unavailable; /* that reason alone */
    uint64_t address;        /* of an object, or 0 */
    uint32_t slot;
};

struct local_list {
    struct local *items;
    size_t count;
};

typedef VEC(size_t) index_list;

/* What second looks have shown of a thread's wait. Looks are numbered from 0. */
struct wait_evidence {
    unsigned last_look;      /* the last one that found it waiting */
    unsigned unbroken_since; /* from this one on, it has certainly been in this very wait */
    unsigned agreeing;       /* how many in a row have found it in a wait like this one */
    bool elusive;            /* it is inside a lock's code, but was not asleep there */
};

/* What a thread did while the JVM was watched. All zero if that is unknown. */
struct thread_history {
    uint64_t cpu_ns;
    bool unmoved;       /* it had the same stack before, and has hardly run since */
    bool never_slept;   /* every look found it running; the rest is only for such threads */
    size_t held_frames; /* so many of its outermost frames were never left */
    unsigned places;    /* in how many of the program's methods the looks found it */
    unsigned methods;   /* how many of its and its libraries' were seen from the held frames on */
};

/* What a compiler thread works on. */
struct compilation {
    const char *class_name, *method_name, *signature;
    int compile_id, tier;
    bool osr;
};

struct dump_thread {
    struct thread thread;
    bool selected;   /* by --thread, or because a finding names it; reports show no other */
    bool in_finding; /* some finding tells of it */
    bool captured;   /* a thread that is not selected is left alone while it runs */
    bool exited;
    bool was_running; /* on a CPU or waiting for one, when it was captured */
    bool cpu_known;
    uint64_t cpu_ns;
    bool idle_known;
    uint64_t idle_ms;          /* it has not run for at least so long */
    const struct site **sites; /* one for each frame, innermost first */
    size_t frame_count;
    unsigned topics;               /* of all its sites */
    const bool *after_gap;         /* see frames_are_missing_above */
    const char *incomplete_reason; /* NULL if the stack is complete */
    struct local_list **locals;    /* see thread_locals */
    struct thread_locks locks;
    const struct compilation *compiling; /* or NULL */
    size_t partner;                      /* see dump_partner */
    const char *pinned; /* why a mounted virtual thread cannot unmount; NULL if it can */
    struct wait_evidence evidence;
    struct thread_history history;
};

/* Each thread waits for the next, and the last for the first. */
struct cycle {
    const size_t *threads;
    size_t count;
    bool timed; /* a timeout will end it, so it is no deadlock */
};

/* What only jstack's format shows of a thread. */
struct jstack_thread {
    uint64_t record; /* an address that no other thread has; 0 if the VM does not know the thread */
    uint64_t java_sp; /* of the innermost Java frame, or 0 */
    bool has_age;
    int priority; /* 0 if unknown */
    int nice;     /* the process's, where the thread's own is unknown */
    uint64_t age_ns;
};

/* And of the JVM, with the habits of its own jstack. */
struct jstack_details {
    const char *vm_name; /* "OpenJDK 64-Bit Server VM (21.0.10+7" */
    const char *mode;    /* "mixed", "interpreted" or "compiled" */
    bool has_times, decimal_nid;
    bool lists_every_thread;       /* also those that the VM does not know */
    struct jstack_thread *threads; /* one for each of the dump's */
    struct map class_names;        /* by the address of a location, where it has another */
};

/* The JDK that a core's process ran, if its libjvm was not found. */
struct needed_jdk {
    const char *version, *vendor;
    const char *libjvm, *build_id;
    bool has_java_frames; /* all the same */
};

struct dump {
    struct target_info target;
    uint64_t taken_unix_ns;
    bool for_why;        /* it has the findings that a plain dump leaves out */
    uint64_t watched_ns; /* how long the JVM was watched just before; or 0 */
    VEC(struct dump_thread) threads;
    struct vitals vitals;
    struct histogram histogram;          /* only if the heap is full, and perhaps of a part of it */
    const struct crash *crash;           /* or NULL */
    const struct needed_jdk *needed_jdk; /* or NULL */
    struct safepoint safepoint;
    struct gc_lockout gc_lockout;
    uint64_t heap_waited_ns; /* for collections to end */
    bool lacks_modules;      /* of some frames, because collections were in the way */
    bool addresses_differ;   /* threads name their locks by addresses from different moments */
    VEC(struct cycle) cycles;
    VEC(struct finding) findings;
    struct jstack_details jstack; /* only if it was asked for */
    struct arena arena;
};

void dump_free(struct dump *dump);

/* The carrier of a mounted virtual thread, and the reverse. NULL for any other thread. */
static inline struct dump_thread *dump_partner(const struct dump *dump,
                                               const struct dump_thread *thread)
{
    return thread->partner ? &dump->threads.items[thread->partner - 1] : NULL;
}

/* The thread whose frames are on top of this one's stack: its virtual thread, or itself. */
static inline size_t dump_topmost(const struct dump *dump, size_t index)
{
    const struct dump_thread *thread = &dump->threads.items[index];
    return thread->partner && !thread->thread.is_virtual ? thread->partner - 1 : index;
}

/* What its JavaThread waits for belongs to the virtual thread on top. */
static inline bool is_carrier(const struct dump_thread *thread)
{
    return thread->thread.carried_id != 0;
}

static inline void wait_set_owner(struct wait *wait, const struct dump *dump, size_t index)
{
    const struct thread *owner = &dump->threads.items[index].thread;
    wait->owner = index;
    wait->owner_name = owner->name;
    wait->owner_id = owner->object ? owner->java_id : 0;
}

static inline bool frames_are_missing_above(const struct dump_thread *thread, size_t frame)
{
    return thread->after_gap && thread->after_gap[frame];
}

/* The frame's own location, into which its others are inlined. */
static inline const struct location *physical_location(const struct dump_thread *thread,
                                                       size_t frame)
{
    return &thread->sites[frame]->locations[thread->sites[frame]->count - 1];
}

/* Of one location of one frame. NULL unless it is Java's and the dump was taken with locals. */
static inline const struct local_list *thread_locals(const struct dump_thread *thread, size_t frame,
                                                     size_t depth)
{
    return thread->locals && thread->locals[frame] ? &thread->locals[frame][depth] : NULL;
}

/* Steps through a thread's Java locations, innermost first. Start with a zeroed one. */
struct java_cursor {
    size_t frame, depth;
    const struct location *location;
};

bool next_java_location(const struct dump_thread *thread, struct java_cursor *cursor);
