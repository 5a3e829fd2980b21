/* What a java.lang.VirtualThread says about itself. */
#pragma once

#include "hotspot/frame.h"
#include "hotspot/heap/heap.h"

bool is_virtual_thread(struct vm *vm, struct object object);

/* The one that this JavaThread carries now. False if it carries none. */
bool mounted_virtual_thread(struct vm *vm, uint64_t java_thread, struct object *thread);

/* The one that runs this continuation. */
bool virtual_thread_of_continuation(struct vm *vm, struct object continuation,
                                    struct object *thread);

bool virtual_thread_id(struct vm *vm, struct object thread, int64_t *id);

/* Its state as a threadStatus. While it is mounted, "runnable" defers to its carrier's. */
bool virtual_thread_status(struct vm *vm, struct object thread, uint32_t *status);

/* Appends an unmounted one's frames. WALK_NOT_CAPTURED means that it is mounted. */
enum walk_end virtual_thread_frames(struct vm *vm, struct object thread, frame_list *frames);
