/* From an address to the generated code that holds it. */
#pragma once

#include "hotspot/code/interpreter.h"
#include "hotspot/code/nmethod.h"

/* All that the walker needs to know about one pc. */
struct code_point {
    const struct blob *blob;
    const struct codelet *codelet; /* in the interpreter */
    bool has_scope;                /* a compiled method has a record for exactly this pc */
    bool is_call_stub_return;
};

/* Whether the address is in the range reserved for generated code. It reads nothing. */
bool code_cache_holds(const struct vm *vm, uint64_t address);

/* Both give NULL if no blob holds the address now. */
const struct blob *code_cache_blob_at(struct vm *vm, uint64_t address);
const struct code_point *code_point_at(struct vm *vm, uint64_t pc);
