#pragma once

#include "dump/dump.h"

/* Adds a finding if the dump is of a core whose process crashed. Needs every thread's snapshot. */
void find_crash(struct dump *dump);
