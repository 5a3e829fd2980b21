/*
 * Whether the frames that were read from the heap continue those on a carrier's stack. They do if
 * both were copied at one instant, except in the midst of a freeze. If the heap is read later, as
 * for a perf sample, the continuation may have thawed more frames in between, or yielded and been
 * mounted again.
 *
 * In both functions, the walk's frames from index `thawed` on are the frozen ones of the entry at
 * this address.
 */
#pragma once

#include "hotspot/loom/continuation_layout.h"
#include "hotspot/walk/walk_state.h"

/* For one instant. Frames that are both on the stack and frozen already are left in once. */
bool mount_joins(struct java_walk *walk, uint64_t entry, size_t thawed);

/* For a later reading. Nothing counts mounts or thaws, so this is evidence and no proof. */
bool mount_seems_unchanged(const struct java_walk *walk, const struct continuation_layout *layout,
                           uint64_t entry, size_t thawed);
