#pragma once

#include "hotspot/frame.h"
#include "hotspot/vm.h"

/* One frame of a stack. Its callee matters too, since that is where its registers were saved. */
struct frame_view {
    struct vm *vm;
    const struct snapshot *snapshot; /* frames in the heap are in its `more` */
    const struct frame *frames;      /* innermost first */
    size_t index;
};

static inline const struct frame *viewed_frame(const struct frame_view *view)
{
    return &view->frames[view->index];
}
