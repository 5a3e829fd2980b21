/* A compiled method's record of one pc, decoded once for all the frames that stand there. */
#pragma once

#include "hotspot/code/nmethod.h"
#include "vmstructs/scope_value.h"

struct scope_monitor_at {
    uint32_t depth;
    struct scope_monitor monitor;
};

struct scope_locals {
    uint32_t position; /* in the scope data */
    bool decoded;
    const struct scope_value *values;
    size_t count;
};

/* Lasts as long as the vm. */
struct scope_point {
    const struct blob *blob;
    uint32_t pool;
    const struct scope_monitor_at *monitors; /* the last taken first */
    size_t monitor_count;
    size_t depth_count;
    struct scope_locals locals[];
};

/* NULL unless the method has a readable record for exactly this pc. */
struct scope_point *scope_point_at(struct vm *vm, const struct blob *nmethod, uint64_t pc);

/* NULL if the record has no such slot. */
const struct scope_value *scope_point_local(struct vm *vm, struct scope_point *point,
                                            uint32_t depth, uint32_t slot);

/* Empty if it cannot be read. */
struct unsigned5 scope_data(struct vm *vm, const struct blob *nmethod);
