/* Where the Java heap lies. */
#pragma once

#include "hotspot/vm.h"

/* The reserved range. False for a collector that states none. */
bool heap_extent(struct vm *vm, uint64_t *start, uint64_t *end);
