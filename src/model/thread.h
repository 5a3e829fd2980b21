/* Who a thread is, and the states that Java and the VM give it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "model/thread_status.h"

/* Thread.State */
enum java_state {
    STATE_UNKNOWN,
    STATE_NEW,
    STATE_RUNNABLE,
    STATE_BLOCKED,
    STATE_WAITING,
    STATE_TIMED_WAITING,
    STATE_TERMINATED,
};

/* HotSpot's JavaThreadState, but not by its numbers. */
enum vm_state {
    THREAD_STATE_UNKNOWN,
    THREAD_UNINITIALISED,
    THREAD_NEW,
    THREAD_NEW_TRANSITION,
    THREAD_IN_NATIVE,
    THREAD_IN_NATIVE_TRANSITION,
    THREAD_IN_VM,
    THREAD_IN_VM_TRANSITION,
    THREAD_IN_JAVA,
    THREAD_IN_JAVA_TRANSITION,
    THREAD_BLOCKED,
    THREAD_BLOCKED_TRANSITION,
    THREAD_STATE_COUNT
};

struct thread {
    pid_t tid;            /* as jpns sees it; 0 for an unmounted virtual thread */
    pid_t nid;            /* as the JVM sees it */
    uint64_t java_thread; /* the address of its JavaThread, or 0 */
    uint64_t stack_low, stack_high;
    uint64_t object_field; /* as struct java_thread has it */

    /* The rest changes as the thread runs. */
    const char *name; /* NULL if unknown */
    uint64_t object;  /* the java.lang.Thread, or 0 if the rest is unknown */
    /* Why the heap could not be read for it, or NULL. Its name is then the kernel's. */
    const char *heap_unknown;
    int64_t java_id;
    int64_t carried_id; /* the java_id of the virtual thread mounted on it: 0 none, -1 unknown */
    bool daemon;
    bool is_virtual;
    uint32_t status; /* threadStatus */
    enum java_state state;
    enum vm_state vm_state;
    bool blocker_known;
    uint64_t blocker; /* parkBlocker at the instant of the snapshot, or 0 for null */
};

/* "RUNNABLE", "_thread_in_native" and so on. Both give NULL for an unknown state. */
const char *java_state_name(enum java_state state);
const char *vm_state_name(enum vm_state state);

enum java_state java_state_of(uint32_t status);
