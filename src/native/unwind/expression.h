/* The DWARF expressions that call frame information uses, evaluated on a snapshot. */
#pragma once

#include <elfutils/libdw.h>

#include "native/unwind/step.h"
#include "target/snapshot.h"

struct expression {
    const Dwarf_Op *operations;
    size_t count;
};

struct expression_context {
    const struct snapshot *snapshot;
    const struct registers *registers;
    int pc_register; /* the number under which an expression asks for the pc, or NO_REGISTER */
    uint64_t cfa;
};

/* These give NATIVE_STEPPED, or else what stood in the way. */
enum native_step expression_value(struct expression expression,
                                  const struct expression_context *context, uint64_t *value);
/* The value that is kept in the place which the expression describes. */
enum native_step expression_contents(struct expression expression,
                                     const struct expression_context *context, uint64_t *value);
