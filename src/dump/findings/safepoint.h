#pragma once

#include "dump/dump.h"

/*
 * Adds a finding if the JVM is stuck at a safepoint or on the way to one. A live JVM that is at one
 * is watched until it leaves, for half a second at most.
 */
void find_safepoint(struct dump *dump);
