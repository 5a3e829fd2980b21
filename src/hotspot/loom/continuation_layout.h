/*
 * How a JVM runs continuations. Its tables say almost nothing of that, and .symtab may be gone, so
 * the facts come from its classes and from the code that it generated.
 */
#pragma once

#include "hotspot/code/code_cache.h"
#include "hotspot/heap/heap.h"
#include "vmstructs/unexported.h"

enum {
    VIRTUAL_STATE_LIMIT = 128,
    KNOWN_RECURSIONS = 256,
};

struct known_recursion {
    const struct method *method;
    bool calls_itself;
};

/* Lasts as long as the vm. */
struct continuation_layout {
    struct klass *continuation_class, *virtual_thread_class, *chunk_class;
    const struct field *tail, *child, *mounted, *target;               /* of a Continuation */
    const struct field *parent, *size, *sp, *bottom, *argsize, *flags; /* of a StackChunk */
    const struct field *owner;                                         /* its Continuation */
    const struct field *cont, *state, *id;                             /* of a VirtualThread */
    uint32_t statuses[VIRTUAL_STATE_LIMIT]; /* the threadStatus for each state */
    bool preempted[VIRTUAL_STATE_LIMIT];    /* the VM has unmounted it, outside any call of yield */

    /* From continuation_code. */
    const struct blob *entry_blob;
    uint64_t entry_return_pc;
    struct vm_field thread_entry;         /* JavaThread::_cont_entry */
    struct vm_field thread_monitor_count; /* of those monitors that pin */

    struct known_recursion recursions[KNOWN_RECURSIONS]; /* mount_check.c's cache */
};

/* NULL in a JVM without virtual threads, and until it has made one. */
struct continuation_layout *continuation_layout(struct vm *vm);
/* The same, but NULL also unless the code that enters a continuation is understood. */
const struct continuation_layout *continuation_code(struct vm *vm);

bool is_continuation_stubs(const struct blob *blob);
/* Of those stubs; 0 if it cannot be found. */
uint64_t return_barrier_in(struct vm *vm, const struct blob *stubs);
bool is_return_barrier(struct vm *vm, const struct code_point *point, uint64_t pc);

bool is_continuation_method(const struct method *method, const char *name);
