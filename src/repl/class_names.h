/* Loaded classes, by the names that people write. */
#pragma once

#include "hotspot/meta/klass.h"
#include "repl/syntax.h"
#include "repl/terminal.h"

struct named_class {
    struct klass *klass; /* NULL if no start of the path names a class */
    size_t steps;        /* how many of the path's steps do */
};

/*
 * Takes the longest start of the path that names a class. The package may be left out, and a dot
 * may stand for a $. Of namesakes it prefers those near `context`, which may be NULL; if that
 * leaves several, it fails.
 */
bool find_named_class(struct vm *vm, const struct path *path, const struct klass *context,
                      struct named_class *found, struct error *error);

/* Offers simple names, and full names one package at a time. */
void complete_class_name(struct vm *vm, struct completions *completions);
