/* The regions of G1 and Shenandoah. */
#pragma once

#include "hotspot/gc/spaces.h"

/* Appends those in use, with all of a humongous object's as one. False if some are missing. */
bool region_spaces(struct vm *vm, enum gc_kind kind, space_list *spaces);
