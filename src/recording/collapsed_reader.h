/* Reads collapsed stacks: those of jpns, of async-profiler and of flamegraph.pl's scripts. */
#pragma once

#include "base/error.h"
#include "recording/input.h"

/* The file does not say what its samples measure, so they are taken to be of `mode`. */
bool collapsed_read(struct recording_input *input, enum sample_mode mode, struct error *error);
