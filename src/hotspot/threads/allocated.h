/* The JVM's own count of the bytes that a thread has allocated on the heap. */
#pragma once

#include "hotspot/vm.h"
#include "model/thread.h"

bool vm_counts_allocations(const struct vm *vm);

/* False if the thread has ended. While it changes TLABs, the count can be off by one of them. */
bool thread_allocated_bytes(struct vm *vm, const struct thread *thread, uint64_t *bytes);
