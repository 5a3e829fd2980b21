/* Every class that an object can have. The tree that klass_each follows lacks most arrays. */
#pragma once

#include "hotspot/meta/klass.h"

typedef void class_visitor(struct klass *klass, void *context);

/* Visits each once. */
void each_class_and_array(struct vm *vm, class_visitor *visit, void *context);
