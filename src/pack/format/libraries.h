/*
 * What a pack keeps of libraries in place of their files: the answers to the questions that were
 * asked of them, about symbols, lines and unwind entries.
 */
#pragma once

#include "base/intern.h"
#include "native/modules.h"

/* A zeroed one is empty. */
struct libraries {
    struct stand_in stand_in; /* first, so that a module leads here */
    struct modules *source;   /* answers new questions while a pack is made; or NULL */
    struct intern_pool pool;
    VEC(const void *) questions;
    struct map answers; /* by the address of the interned question */
};

/* Gives what native_options needs. */
const struct stand_in *libraries_stand_in(struct libraries *libraries);

void libraries_write(const struct libraries *libraries, struct text *part);
/* False if the part makes no sense. */
bool libraries_read(struct libraries *libraries, struct span part);
void libraries_free(struct libraries *libraries);
