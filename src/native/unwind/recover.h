/* Finds a frame's caller where registers or unwind data are missing. */
#pragma once

#include "native/modules.h"
#include "native/unwind/step.h"

/* One step by the unwind tables alone, with native_step's contract. */
typedef enum native_step table_step(struct modules *modules, struct module *module,
                                    const struct snapshot *snapshot, struct cursor *cursor);

struct recovery {
    struct modules *modules;
    struct module *module;
    const struct snapshot *snapshot;
    table_step *step;
};

/* For a frame whose rule needs the frame pointer, which a resting thread does not give. */
enum native_step recover_frame_pointer(const struct recovery *recovery, struct cursor *cursor);

/* For a resting thread whose return address is still in the link register. */
enum native_step recover_link(const struct recovery *recovery, struct cursor *cursor);

enum native_step recover_without_tables(const struct recovery *recovery, struct cursor *cursor);
