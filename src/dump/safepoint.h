/* Finds out whether the JVM is at a safepoint or on the way to one, and who holds it up. */
#pragma once

#include "dump/threads/builder.h"

/* Sets dump.safepoint. */
void read_safepoint(struct dump_builder *builder);
/* Brings one that may pass up to date. */
void follow_safepoint(struct dump_builder *builder);

/* False for a core, and for a JVM that is frozen or stopped. */
bool target_can_move(const struct dump_builder *builder);
