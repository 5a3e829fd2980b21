/* The JVM's -XX flags. */
#pragma once

#include "hotspot/vm.h"

struct flag {
    const char *name;
    uint64_t record;  /* the JVMFlag */
    uint64_t address; /* its value */
};

const struct flag *vm_flags(struct vm *vm, size_t *count);
const struct flag *vm_find_flag(struct vm *vm, const char *name);

/* A boolean flag. One that this JVM lacks is false. */
bool vm_flag(struct vm *vm, const char *name);
