/* Counts the heap's objects by class, with no safepoint. Free `classes` afterwards. */
#pragma once

#include "hotspot/vm.h"
#include "model/heap.h"

/* One walk, of at most about `budget_ns` unless that is 0. False if a collection came between. */
bool histogram_take_once(struct vm *vm, uint64_t budget_ns, struct histogram *histogram);

/* Tries for a walk between two collections, and otherwise gives the best of those it made. */
void histogram_take(struct vm *vm, uint64_t budget_ns, struct histogram *histogram);
