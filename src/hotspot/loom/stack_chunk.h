/* The frames of a continuation that are frozen in the heap. */
#pragma once

#include "hotspot/frame.h"
#include "hotspot/heap/heap.h"

/* Appends them, innermost first. If that fails, the frames up to the fault are there. */
bool continuation_frames(struct vm *vm, struct object continuation, frame_list *frames);
