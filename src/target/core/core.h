/* A core file as a target. */
#pragma once

#include "target/core/input.h"
#include "target/core/search.h"
#include "target/core/summary.h"
#include "target/target.h"

/* The error says what the file is, if it is no core. */
struct target *core_open(const char *path, const struct core_options *options, struct error *error);

/* The same for an input that is open. It takes the input over. */
struct target *core_open_input(struct core_input *input, const struct core_options *options,
                               struct error *error);

/* NULL for a target that is no core. */
const struct core_summary *core_summary(const struct target *target);

/* Its segments, for a target that is a core. */
const struct core_image *core_image_of(const struct target *target);

/* Whether the process of a core could write there. False for a stack's guard pages. */
bool core_is_writable(const struct target *target, uint64_t address);
