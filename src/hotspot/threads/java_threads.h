/* The JVM's own list of threads, and what their java.lang.Thread objects say. */
#pragma once

#include "hotspot/heap/heap.h"
#include "model/thread.h"

enum {
    THREAD_LIMIT = 1000 * 1000,
    THREAD_NAME_LIMIT = 4096, /* characters; a longer name ends in an ellipsis */
};

struct java_thread {
    uint64_t address;
    pid_t nid;
    uint64_t stack_low, stack_high;
    uint64_t object_field; /* the value of layout.thread_object, or 0 */
};

typedef VEC(struct java_thread) java_thread_list;

/* Appends all that can be read. False if that may not be all. */
bool java_threads_list(struct vm *vm, java_thread_list *threads);

/* Appends, in order, those of these JavaThreads that can be read. Asks the target. */
void java_threads_locate(struct vm *vm, const uint64_t *addresses, size_t count,
                         java_thread_list *threads);

/* A field of a JavaThread: from the snapshot's record if it has one, or else from the target. */
bool java_thread_field(struct vm *vm, uint64_t java_thread, const struct snapshot *snapshot,
                       struct vm_field field, uint64_t *value);

enum vm_state java_thread_state(struct vm *vm, uint64_t java_thread,
                                const struct snapshot *snapshot);

/* Its java.lang.Thread: the carrier's, if a virtual thread is mounted. */
bool java_thread_object(struct vm *vm, uint64_t java_thread, const struct snapshot *snapshot,
                        struct object *object);

/* A field that java.lang.Thread itself declares, whatever its subclasses call theirs. */
const struct field *thread_class_field(struct vm *vm, const char *name);

/* NULL if it cannot be read. */
const char *thread_object_name(struct vm *vm, struct object thread, struct arena *arena);
/* Of a platform thread. */
bool thread_object_status(struct vm *vm, struct object thread, uint32_t *status, bool *daemon);
bool thread_object_priority(struct vm *vm, struct object thread, int *priority);

/* Where a platform thread's object keeps what changes each time that it waits; 0 if unknown. */
struct thread_slots {
    uint64_t status, blocker;
};

struct thread_slots thread_object_slots(struct vm *vm, struct object thread);
