/* Sorts a JVM's pages by what they are used for. */
#pragma once

#include "hotspot/vm.h"
#include "model/heap.h"

void memory_map_read(struct vm *vm, struct memory_map *map);
