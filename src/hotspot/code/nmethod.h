/* A compiled method's debug information: which methods were inlined at a pc, and where they are. */
#pragma once

#include "hotspot/code/blob.h"
#include "vmstructs/scope.h"

enum {
    INLINE_DEPTH_LIMIT = 256
};

struct pc_record {
    uint64_t pc;
    uint32_t scope;   /* offsets into the scope data */
    uint32_t objects; /* 0 if no object was replaced by scalars */
};

/* The first record at or after `pc` that has a scope. Return addresses match exactly. */
bool nmethod_record_from(struct vm *vm, const struct blob *nmethod, uint64_t pc,
                         struct pc_record *record);

/* The last such record before `pc`. */
bool nmethod_record_before(struct vm *vm, const struct blob *nmethod, uint64_t pc,
                           struct pc_record *record);

struct inlined_scope {
    const struct method *method;
    struct scope scope;
};

/*
 * Fills up to INLINE_DEPTH_LIMIT scopes, innermost first; the last is the compiled method's own.
 * Gives 0 if the chain cannot be read to its end.
 */
size_t nmethod_scopes(struct vm *vm, const struct blob *nmethod, const struct pc_record *record,
                      struct inlined_scope *scopes);
