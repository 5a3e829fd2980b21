#pragma once

#include "dump/dump.h"

/*
 * Fills dump.cycles, and adds a finding for each cycle that no timeout ends. Threads in a cycle are
 * captured again, to prove that it is one.
 */
void find_deadlocks(struct dump *dump);
