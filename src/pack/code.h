/* The code that a pack keeps: what the stacks' walks read, and what lies around it. */
#pragma once

#include "pack/gathering.h"

/* Walks each selected thread again, and marks those whose walks no longer agree with the dump. */
void gather_walks(struct gathering *gathering);

/* For the REPL's listings, and for a later walker that gets further than this one. */
void gather_surroundings(struct gathering *gathering);
