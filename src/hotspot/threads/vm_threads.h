/* The VM's threads that run no Java: the collectors', the VM thread, the watcher. */
#pragma once

#include "hotspot/vm.h"

/* The VM's record of such a thread, or 0. `snapshot` may be NULL. */
uint64_t vm_thread_find(struct vm *vm, pid_t nid, const struct snapshot *snapshot);

/* Its full name, which the kernel cuts to 15 bytes and a core lacks. NULL if it has none. */
const char *vm_thread_name(struct vm *vm, uint64_t thread);

/* The name of the VM's Mutex around a pthread mutex that this thread holds. NULL if it is none. */
const char *vm_mutex_name(struct vm *vm, uint64_t pthread_mutex, pid_t owner);
