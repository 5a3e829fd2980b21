/* The kernel's threads joined with the JVM's. */
#pragma once

#include "stack/inspection.h"

struct thread {
    pid_t tid;            /* as jpns sees it; 0 for an unmounted virtual thread */
    pid_t nid;            /* as the JVM sees it */
    uint64_t java_thread; /* the address of its JavaThread, or 0 */
    uint64_t stack_low, stack_high;
    uint64_t object_field; /* as struct java_thread has it */

    /* From thread_describe. Strings are NULL when unknown. */
    const char *name;
    uint64_t object; /* the java.lang.Thread, or 0 if the rest is unknown */
    int64_t java_id;
    int64_t carried_id; /* the java_id of the virtual thread mounted on it: 0 none, -1 unknown */
    bool daemon;
    bool is_virtual;
    uint32_t status;      /* threadStatus */
    const char *state;    /* Thread.State */
    const char *vm_state; /* _thread_in_native and so on */
    bool blocker_known;
    uint64_t blocker; /* parkBlocker at the instant of the snapshot, or 0 for null */
};

typedef VEC(struct thread) thread_list;

/* Replaces the list's contents, in order of tid. */
bool threads_list(struct inspection *inspection, thread_list *threads, struct error *error);

struct capture_request thread_capture_request(const struct inspection *inspection,
                                              const struct thread *thread);

/* Adds the thread's status and blocker, which could be another wait's if they were read later. */
void thread_watch_status(const struct inspection *inspection, const struct thread *thread,
                         struct capture_request *request);

/* Reads names and states. `snapshot` may be NULL. The name is stored in `arena`. */
void thread_describe(struct inspection *inspection, struct thread *thread,
                     const struct snapshot *snapshot, struct arena *arena);

/* A selector is a tid, a 0x nid or a name glob. No selector at all matches every thread. */
bool thread_matches(const struct thread *thread, const char *const *selectors, size_t count);
