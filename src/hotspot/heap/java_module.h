#pragma once

#include "hotspot/meta/klass.h"

/*
 * Fills the class's `module` and `module_version`. Both stay NULL for an unnamed module. False if a
 * collection was in the way, so that it is worth asking again.
 */
bool klass_read_module(struct vm *vm, struct klass *klass);
