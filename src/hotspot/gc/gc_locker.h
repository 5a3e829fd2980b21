/* JNI critical regions, which hold up the collectors that cannot pin an object. */
#pragma once

#include "hotspot/vm.h"

/* For each JavaThread, or 0, whether it is inside one now. Gives how many are. */
size_t threads_in_critical_regions(struct vm *vm, const uint64_t *java_threads, size_t count,
                                   bool *inside);

/* Whether a collection waits for such threads now. False too if libjvm has no symbols. */
bool collection_is_locked_out(struct vm *vm);
