/* All that `jpns heap` shows. */
#pragma once

#include "hotspot/vm.h"
#include "model/heap.h"

/*
 * With `freeze`, a live JVM is stopped while its objects are counted, and only that can fail.
 * Call heap_survey_free whether or not it succeeds.
 */
bool heap_survey_take(struct vm *vm, struct target_info target, bool freeze,
                      struct heap_survey *survey, struct error *error);
void heap_survey_free(struct heap_survey *survey);
