/* The frames of a mounted virtual thread that are still frozen in the heap. */
#pragma once

#include "hotspot/java_walk.h"

/* The last frame that was thawed returns here, to have more thawed. */
bool is_return_barrier(struct vm *vm, const struct code_point *point, uint64_t pc);

enum walk_end step_return_barrier(struct java_walk *walk);
