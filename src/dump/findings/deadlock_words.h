#pragma once

#include "dump/dump.h"

/* `followers` counts the threads outside the cycle that are stuck behind it. */
void add_deadlock_finding(struct dump *dump, const struct cycle *cycle, size_t followers);
