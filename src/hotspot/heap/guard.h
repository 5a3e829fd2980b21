/*
 * The guard inside which the Java heap is read. What comes out of it is a value, or unknown.
 *
 *     struct heap_guard guard = heap_guard(vm, &patience_ns);
 *     while (heap_guard_next(&guard))
 *         found = object_member(vm, ...);
 *     if (guard.unknown) ...
 *
 * The body is run again if objects may have moved under it. If there is no quiet moment, it is run
 * a last time with the heap closed, where every object is unreadable. So a body must start from the
 * VM's own structures, replace all that its earlier runs produced, and not leave the loop.
 *
 * A guard inside another runs its body once, because the outer one decides. All that a dump reads
 * for a thread (its name, frames, wait, locks and locals) is inside a guard already.
 */
#pragma once

#include "hotspot/heap/heap.h"

struct heap_guard {
    struct vm *vm; /* may be NULL: the body then runs once */
    /* How long to wait for collections to end, which the guard counts down. NULL not to wait. */
    uint64_t *patience_ns;

    const char *unknown; /* why the heap is closed, or NULL */
    uint64_t epoch;      /* see heap_epoch; 0 if the heap is closed */

    unsigned runs;
    bool nested;
};

static inline struct heap_guard heap_guard(struct vm *vm, uint64_t *patience_ns)
{
    return (struct heap_guard){.vm = vm, .patience_ns = patience_ns};
}

/* Gives whether to run the body (again). */
bool heap_guard_next(struct heap_guard *guard);

/*
 * Asks the target. The number changes whenever an object that was read may have moved, and is 0
 * during a pause. An address means one object only within one epoch: keep the epoch with it.
 */
uint64_t heap_epoch(struct vm *vm);

/* Waits, at most for the patience that is left, until no pause is under way. */
bool heap_await_rest(struct vm *vm, uint64_t *patience_ns);

/* What the target last said, without asking it again. Inside a guard, that guard's epoch. */
static inline uint64_t heap_last_epoch(struct vm *vm)
{
    return vm_heap(vm)->closed ? 0 : vm->heap->epoch;
}

/* Why no object can be read just now, or NULL. */
static inline const char *heap_closed(struct vm *vm)
{
    return vm_heap(vm)->closed;
}
