/* Where a class's loader looks for classes. */
#pragma once

#include "hotspot/meta/klass.h"

typedef VEC(const char *) path_list;

/* Adds folders and jars, as the JVM sees them. Loaders that keep no list of URLs give none. */
void klass_class_path(struct vm *vm, const struct klass *klass, struct arena *arena,
                      path_list *paths);
