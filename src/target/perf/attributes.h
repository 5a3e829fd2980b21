/* What the kernel is asked for, for each kind of probe. */
#pragma once

#include "base/error.h"
#include "target/perf/probes.h"
#include "target/perf/ring.h"

struct perf_event_attr perf_software_event(uint64_t config);

/*
 * Asks for all that is useful, and gives up what the kernel refuses. Fills one of `chosen` for each
 * probe, and tells the inbox what their samples hold. It tries them on jpns itself, on that CPU.
 */
bool perf_choose_attributes(const struct perf_options *options, int cpu,
                            struct perf_event_attr *chosen, struct perf_inbox *inbox,
                            struct error *error);

/* As perf_explain_refusal, for an event with these attributes. */
bool perf_explain_event(const struct perf_event_attr *attributes, int number, struct error *error);
