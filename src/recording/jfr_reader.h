/* Reads the recordings of jpns, and the execution samples of the JDK's and async-profiler's. */
#pragma once

#include "base/error.h"
#include "recording/input.h"

/* When the recording starts and ends, from the headers alone. False if it is not JFR. */
bool jfr_time_span(struct span bytes, uint64_t *start_ns, uint64_t *end_ns);

bool jfr_read(struct recording_input *input, struct error *error);
