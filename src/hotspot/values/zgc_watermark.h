/*
 * Generational ZGC updates a thread's references lazily, from the top of its stack down, as the
 * thread returns to each frame. A watermark says how far that has come, and so which colour the
 * plain addresses in each frame stand for.
 */
#pragma once

#include "hotspot/values/frame_view.h"

/* Both give 0 if the colour is unknown. */
uint16_t zgc_frame_colour(const struct frame_view *view);
/* Of the references in the JavaThread itself, as it is now. */
uint16_t zgc_thread_colour(struct vm *vm, uint64_t java_thread);
