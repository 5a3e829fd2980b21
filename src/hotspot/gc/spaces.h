/* Which collector a JVM has, where that keeps objects, and how many bytes of them. */
#pragma once

#include "hotspot/vm.h"
#include "model/heap.h"

enum gc_kind {
    GC_SERIAL,
    GC_PARALLEL,
    GC_CMS,
    GC_G1,
    GC_SHENANDOAH,
    GC_Z,
    GC_EPSILON,
};

enum gc_kind gc_kind_of(struct vm *vm);
const char *gc_kind_name(enum gc_kind kind);

/* Objects lie end to end in it, but for the unused ends of allocation buffers. */
struct space {
    uint64_t bottom, top;
    enum space_role role;
};

typedef VEC(struct space) space_list;

/* Appends those of a collector that has no regions. False if some objects lie elsewhere. */
bool generation_spaces(struct vm *vm, enum gc_kind kind, space_list *spaces);

/* The bytes in use, garbage included. G1 leaves out the region that it is filling. */
struct figure heap_used(struct vm *vm, enum gc_kind kind);
/* The same when the heap was last marked as a whole, which the JVM keeps for soft references. */
struct figure heap_used_after_marking(struct vm *vm, uint64_t heap_limit);
/* Unknown where the old generation can take the whole heap. */
struct figure old_generation_limit(struct vm *vm, enum gc_kind kind);
