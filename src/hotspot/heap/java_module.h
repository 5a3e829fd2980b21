#pragma once

#include "hotspot/meta/klass.h"

/* Fills the class's `module` and `module_version`. Both stay NULL for an unnamed module. */
void klass_read_module(struct vm *vm, struct klass *klass);
