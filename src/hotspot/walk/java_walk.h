/* One step from a frame of generated code to its caller. */
#pragma once

#include "hotspot/walk/caller.h"

void java_walk_begin(struct java_walk *walk);

/*
 * The cursor's pc is in the code cache. Adds the frame there, if it has one, and moves the cursor
 * to the caller. WALK_COMPLETE means that the walk can go on.
 */
enum walk_end java_step(struct java_walk *walk);

/* Moves the cursor to the anchor, past whatever frames could not be unwound. */
bool java_walk_skip_to_anchor(struct java_walk *walk);
