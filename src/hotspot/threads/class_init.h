/* Finds the class whose initialisation a thread waits for, which no table points to. */
#pragma once

#include "hotspot/heap/heap.h"

/* The JavaThread that is initialising the class, or 0. */
uint64_t klass_initialiser(struct vm *vm, const struct klass *klass);

/*
 * For a thread that waits on `lock`, which may be a class's. The VM's frames, which know the class,
 * end at `java_sp`. NULL if no class that is being initialised has this lock.
 */
struct klass *class_behind_lock(struct vm *vm, const struct snapshot *snapshot, uint64_t java_sp,
                                struct object lock);

/* Some JVMs make threads wait for a class on a mutex of their own. NULL on all others. */
struct klass *class_awaited_without_lock(struct vm *vm, const struct snapshot *snapshot,
                                         uint64_t java_thread);
