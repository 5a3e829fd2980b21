/* What a thread holds, and what it waits for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_THREAD SIZE_MAX

struct lock_object {
    uint64_t address;       /* 0 if unknown, or if the object was never allocated */
    const char *class_name; /* NULL if unknown */
    const char *mirror_of;  /* the class that a java.lang.Class stands for */
};

enum lock_state {
    LOCK_HELD,
    LOCK_ELIMINATED, /* the compiler proved it needless */
    LOCK_RELEASED,   /* by Object.wait, until that returns */
};

struct frame_lock {
    struct lock_object object;
    uint32_t frame;
    uint16_t depth; /* which of the frame's locations */
    uint8_t state;  /* enum lock_state */
};

/* A lock that no frame shows. It is known only because some thread waits for it. */
struct other_lock {
    struct lock_object object;
    bool is_monitor; /* or else an ownable synchronizer */
    bool shared;
    const struct other_lock *next;
};

enum wait_kind {
    WAIT_MONITOR,
    WAIT_NOTIFICATION,
    WAIT_JOIN,
    WAIT_LOCK, /* parked on an AbstractOwnableSynchronizer */
    WAIT_CONDITION,
    WAIT_PARK, /* on any other blocker */
    WAIT_CLASS,
    WAIT_CARRIER, /* a virtual thread that could run, while every carrier is pinned */
    /* Below Java. These always have `outside`. */
    WAIT_MUTEX,
    WAIT_SOCKET,
    WAIT_PIPE,
    WAIT_PROCESS,
    WAIT_FILE_LOCK,
    WAIT_IO, /* on any other file */
};

/* An executor, or the scheduler of virtual threads. */
struct pool {
    const char *class_name;
    const size_t *workers; /* all of them, as indexes into dump.threads */
    size_t worker_count;
    uint64_t queued; /* tasks, at least */
    bool can_grow;   /* one more task might start another worker */
};

struct wait {
    enum wait_kind kind;
    struct lock_object object; /* for WAIT_CLASS, only the name of the class */
    struct lock_object lock;   /* what the owner holds: `object`, or a condition's lock */
    uint64_t monitor;          /* the ObjectMonitor, or 0 */
    bool timed;
    bool reentering; /* a monitor, on the way out of Object.wait */
    bool shared;     /* the owner is one of a read lock's holders */
    bool listening; /* it only waits for work: in accept, a selector, stdin or the process reaper */
    /* See model/outside.h. A wait of Java's has it too where it serves one, as Process.waitFor's.
     */
    const struct outside_wait *outside;

    /* The thread without which this one cannot go on. */
    size_t owner;     /* an index into dump.threads, or NO_THREAD */
    int64_t owner_id; /* these are known even for some owners that are not in the dump */
    const char *owner_name;
    bool owner_absent; /* there is one, but not among the dump's threads */
    bool owner_ended;
    bool owner_may_be_unmounted; /* and --virtual would show it */

    /* Where it takes several threads to end the wait, or any one of a pool, they are all here. */
    const size_t *blockers;
    size_t blocker_count;
    const struct pool *pool; /* whose queue has the awaited task; `blockers` are its workers */
    bool behind_writer;      /* `owner` holds nothing, but is queued first for the write lock */
    bool inferred;           /* the task merely refers to what is awaited */
};

/* Java knows nothing of it. */
static inline bool is_below_java(const struct wait *wait)
{
    return wait->outside && !wait->object.class_name;
}

void wait_clear_owner(struct wait *wait);

static inline bool needs_its_lock_back(const struct wait *wait)
{
    return wait->kind == WAIT_NOTIFICATION || wait->kind == WAIT_CONDITION;
}

static inline bool ends_by_timeout(const struct wait *wait)
{
    return wait->timed && !needs_its_lock_back(wait);
}

struct thread_locks {
    struct frame_lock *items; /* innermost first */
    size_t count;
    const struct other_lock *others;
    struct wait *wait; /* NULL if it waits for nothing that has a name */
};

/* The locks of one location. */
const struct frame_lock *locks_at(const struct thread_locks *locks, size_t frame, size_t depth,
                                  size_t *count);

/* For a loop over rising frames. `next` starts at 0. */
static inline bool frame_has_locks(const struct thread_locks *locks, size_t frame, size_t *next)
{
    while (*next < locks->count && locks->items[*next].frame < frame)
        ++*next;
    return *next < locks->count && locks->items[*next].frame == frame;
}
