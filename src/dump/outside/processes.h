/* The processes at the far end of a wait, and what those wait for in turn. */
#pragma once

#include "dump/outside/calls.h"

/* For a wait of one of the JVM's threads. */
void find_far_end(const struct caller *caller, struct call_wait *found);
