/* The template interpreter's codelets: one for each bytecode, and others for entries and exits. */
#pragma once

#include "hotspot/vm.h"

enum codelet_kind {
    CODELET_BYTECODE,
    CODELET_INVOKE,          /* leaves by a jump, with its frame whole */
    CODELET_ENTRY,           /* builds a method's frame */
    CODELET_INTRINSIC_ENTRY, /* may do a method's work, calls included, without a frame */
    CODELET_RETURN,          /* where calls come back, with the callee's registers */
    CODELET_EXCEPTION,       /* makes calls after it has removed a frame */
    CODELET_OTHER,
};

struct codelet {
    uint64_t begin, end;
    const char *description;
    enum codelet_kind kind;
    const struct codelet *previous;
};

/* NULL if no codelet holds the address. Lasts as long as the vm. */
const struct codelet *interpreter_codelet_at(struct vm *vm, uint64_t address);

/* In words from fp, as the slots of vm_cpu.h. */
static inline int interpreter_locals_slot(const struct vm *vm)
{
    return vm->cpu->locals_slot[vm->layout.interpreter_has_mirror_slot];
}

static inline int interpreter_bcp_slot(const struct vm *vm)
{
    return interpreter_locals_slot(vm) - 1;
}

static inline int interpreter_monitor_top_slot(const struct vm *vm)
{
    return interpreter_locals_slot(vm) - 2;
}
