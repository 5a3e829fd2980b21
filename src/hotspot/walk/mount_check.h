/*
 * A stack is copied at one instant, and the heap is read later. In between, a continuation may have
 * thawed more frames, or yielded and been mounted again. Its frozen frames then belong to no stack
 * that the copy shows.
 */
#pragma once

#include "hotspot/loom/continuation_layout.h"
#include "hotspot/walk/walk_state.h"

/*
 * The walk's frames from index `thawed` on were just read from the heap, for the entry at this
 * address. WALK_COMPLETE means that nothing shows a change since the stack was copied.
 */
enum walk_end mount_check(const struct java_walk *walk, const struct continuation_layout *layout,
                          uint64_t entry, size_t thawed);

/*
 * Whether the thread ran on from its copy. A return to a frozen frame of a recursive method looks
 * like no change at all, so levels of that recursion may then be missing above the frozen frames.
 */
bool mount_may_have_thawed(const struct java_walk *walk);
