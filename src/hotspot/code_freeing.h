#pragma once

#include "hotspot/vm.h"

/*
 * Reads afresh a value that changes whenever the JVM sets about freeing compiled code. False if
 * libjvm has been stripped of the symbols that lead to it.
 */
bool code_freeing_mark(struct vm *vm, uint64_t *mark);
