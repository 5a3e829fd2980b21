/* Finds the threads whose JNI critical regions keep a collection from starting. */
#pragma once

#include "dump/threads/builder.h"

void read_gc_lockout(struct dump_builder *builder);
/* Looks again while dump.gc_lockout.may_pass. */
void follow_gc_lockout(struct dump_builder *builder);
