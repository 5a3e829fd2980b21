/*
 * A stack is walked some time after its capture. Its code may have been freed by then, and another
 * method put at the same address, perhaps with the same frame size. Code that was read before the
 * capture, and is there still, was there in between; only new code is in doubt.
 */
#pragma once

#include "hotspot/code/code_freeing.h"
#include "stack/walker.h"

/* A zeroed one is empty. It serves one inspection. */
struct code_watch {
    struct code_moment before_capture, at_last_drain;
};

/* Call just before threads are captured. */
void code_watch_mark_capture(struct code_watch *watch, struct inspection *inspection);

/* Call just before perf's rings are drained: the next drain's samples are all taken after this. */
void code_watch_mark_drain(struct code_watch *watch, struct inspection *inspection);

/* For a profile, which cannot ask again: cuts the stack if there are signs of replaced code. */
void code_watch_cut_if_likely(const struct code_watch *watch, struct inspection *inspection,
                              struct stack *stack);

/*
 * For a dump: cuts the stack unless replaced code can be ruled out. True if it did so, or if the
 * walk may have failed for that cause.
 */
bool code_watch_cut_if_possible(const struct code_watch *watch, struct inspection *inspection,
                                struct stack *stack);
