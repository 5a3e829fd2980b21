/* What a java.lang.VirtualThread says about itself. */
#pragma once

#include "base/memory_copy.h"
#include "hotspot/frame.h"
#include "hotspot/heap/heap.h"

bool is_virtual_thread(struct vm *vm, struct object object);

/* The one that this JavaThread carries now. False if it carries none. */
bool mounted_virtual_thread(struct vm *vm, uint64_t java_thread, struct object *thread);

/* The one that runs this continuation. */
bool virtual_thread_of_continuation(struct vm *vm, struct object continuation,
                                    struct object *thread);

/* Whether this is only the old copy of a thread, which a collector has left behind. */
bool virtual_thread_has_moved(struct vm *vm, struct object thread);

bool virtual_thread_id(struct vm *vm, struct object thread, int64_t *id);

/* Its state as a threadStatus. While it is mounted, "runnable" defers to its carrier's. */
bool virtual_thread_status(struct vm *vm, struct object thread, uint32_t *status);

/* What an unmounted thread's fields said when its frames were copied. */
struct unmounted_state {
    uint32_t status;
    bool has_run;
    bool preempted; /* by the VM, and so not in a call of yield */
};

/*
 * Replaces the copy with an unmounted thread's chunks, and the fields that change when it runs. If
 * the JVM runs, the copy counts only once all of it has read the same again. WALK_NOT_CAPTURED
 * means that the thread is mounted.
 */
enum walk_end copy_unmounted(struct vm *vm, struct object thread, struct memory_copy *copy,
                             struct unmounted_state *state);

/* Replaces the frames. WALK_CONTINUATION_CHANGED means that they are no unmounted thread's. */
enum walk_end unmounted_frames(struct vm *vm, const struct memory_copy *copy,
                               struct unmounted_state state, frame_list *frames);
