/* One piece of generated code: a compiled method, the interpreter, or stubs. */
#pragma once

#include "hotspot/meta/method.h"

enum blob_kind {
    BLOB_NMETHOD,
    BLOB_NATIVE_WRAPPER, /* also method handle intrinsics and the continuation entry */
    BLOB_INTERPRETER,
    BLOB_STUB_ROUTINES,
    BLOB_ADAPTERS,
    BLOB_SAFEPOINT,
    BLOB_DEOPTIMISATION, /* uncommon traps too */
    BLOB_UPCALL,
    BLOB_OTHER,
};

enum {
    NOT_OSR = -1,
    TIER_OPTIMISED = 4,
};

/* Lasts as long as the vm, even if the code is freed. */
struct blob {
    uint64_t address;
    uint64_t size;
    enum blob_kind kind;
    const char *name;  /* the VM's own */
    const char *label; /* as pns spells it: "RuntimeStub::name" */
    uint64_t code_begin, code_end;
    uint64_t frame_size; /* in bytes, with the return address; 0 if it has none of fixed size */

    /* Compiled methods and native wrappers */
    const struct method *method;
    int compile_id;
    int tier;
    int osr_bci;
    int original_pc_offset;
    bool records_every_pc;      /* its inlining is known between calls too */
    uint64_t parts[PART_COUNT]; /* addresses; 0 for a part that it lacks */

    uint64_t name_address;
    uint64_t number; /* see vm.code_known */
    uint64_t checked_epoch;
    const struct method_use *unconfirmed; /* the methods that it named in its first epoch */
    bool confirmed;
    bool has_predecessor; /* another blob was seen at this address */
    bool freed;
};

/* NULL if what is there is no blob, or one that is still being built. */
struct blob *blob_read(struct vm *vm, uint64_t address);

/* The method that a blob refers to by this address: its own, or one that it has inlined. */
const struct method *blob_method_at(struct vm *vm, const struct blob *blob, uint64_t address);

/* Whether the code cache still holds this very blob. It asks the target once in each epoch. */
bool blob_is_current(struct vm *vm, const struct blob *blob);
