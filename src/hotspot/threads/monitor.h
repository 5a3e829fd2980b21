/* Who owns a monitor, under every locking mode. */
#pragma once

#include "hotspot/heap/heap.h"

enum owner_kind {
    OWNER_NONE,       /* free, or unreadable */
    OWNER_ADDRESS,    /* a JavaThread, or a place in its stack */
    OWNER_JAVA_ID,    /* a platform or virtual thread's id */
    OWNER_LOCK_STACK, /* whichever thread has the object on its lock stack */
};

struct lock_owner {
    enum owner_kind kind;
    uint64_t value;
};

/* These take an ObjectMonitor. */
struct lock_owner monitor_owner(struct vm *vm, uint64_t monitor);
bool monitor_object(struct vm *vm, uint64_t monitor, struct object *object);
/* In older VMs an agent's own locks, such as a debugger's, are ObjectMonitors without an object. */
bool is_raw_monitor(struct vm *vm, uint64_t monitor);

/* An object that is biased towards a thread counts as that thread's. */
struct lock_owner object_owner(struct vm *vm, struct object object);

/* The monitor that an unmounted virtual thread waits in or for; 0 if there is none. */
uint64_t virtual_thread_monitor(struct vm *vm, struct object thread);

enum {
    LOCK_STACK_LIMIT = 8
};

/* Gives the number of entries. They are as stale as the oops in the thread's stack. */
size_t lock_stack_read(struct vm *vm, uint64_t java_thread, uint64_t entries[LOCK_STACK_LIMIT]);
