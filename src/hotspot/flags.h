/* The JVM's -XX flags. */
#pragma once

#include "base/arena.h"
#include "hotspot/peek.h"

struct flag {
    const char *name;
    uint64_t record;  /* the JVMFlag */
    uint64_t address; /* its value */
};

struct flags {
    struct flag *items;
    size_t count;
};

struct flags flags_read(struct target *target, const struct vm_layout *layout, struct arena *arena);
/* NULL if this JVM has no such flag. */
const struct flag *flags_find(const struct flags *flags, const char *name);
