/*
 * Walking a mounted continuation. Its newest frames are on its carrier's stack, above the frame of
 * Continuation.enterSpecial. Older ones may still be frozen in the heap, and the oldest frame that
 * was thawed then returns to a barrier that thaws more.
 */
#pragma once

#include "hotspot/heap/heap.h"
#include "hotspot/walk/walk_state.h"

/* Whether this is code that enters, leaves, freezes or thaws continuations. */
bool is_continuation_code(const struct code_point *point);
enum walk_end step_continuation(struct java_walk *walk, const struct code_point *point);

/* Has the frozen frames of a carrier's virtual thread copied at the same instant as its stack. */
void request_frozen_frames(struct vm *vm, struct capture_request *request);

/* The Continuation of the entry at this address. `snapshot` holds the entry. */
bool entry_continuation(struct vm *vm, uint64_t java_thread, const struct snapshot *snapshot,
                        uint64_t entry, struct object *continuation);
