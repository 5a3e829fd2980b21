#pragma once

#include "hotspot/vm.h"
#include "vmstructs/perf_data.h"

/* Asks the target for the counters that jstat reads. Gives their address, or 0 if there are none.
 */
uint64_t read_counters(struct vm *vm, struct perf_data *counters);
