/*
 * A stack is walked some time after its capture. Its code may have been freed by then, and another
 * method put at the same address, perhaps with the same frame size. Code that was read before the
 * capture, and is there still, was there in between; only new code is in doubt.
 */
#pragma once

#include "hotspot/code/code_freeing.h"
#include "stack/walker.h"

/*
 * For samples that the kernel takes: call it just before each drain of perf's rings. It updates
 * `last_drain`, and gives a moment that came before all that this drain will bring.
 */
struct code_moment code_reuse_mark_drain(struct code_moment *last_drain,
                                         struct inspection *inspection);

/*
 * inspection_advance for samples that were taken since `before`. One from before a safepoint can
 * name a method that is freed but intact, and whose memory is then reused with no further
 * safepoint. So what is read for such samples lasts only until the next advance.
 */
void code_reuse_advance(const struct code_moment *before, struct inspection *inspection);

/* For a profile, which cannot ask again: cuts the stack if there are signs of replaced code. */
void code_reuse_cut_if_likely(const struct code_moment *before, struct inspection *inspection,
                              struct stack *stack);

/*
 * For a dump: cuts the stack unless replaced code can be ruled out. True if it did so, or if the
 * walk may have failed for that cause. Code that it has cleared counts as known in `before`.
 */
bool code_reuse_cut_if_possible(struct code_moment *before, struct inspection *inspection,
                                struct stack *stack);
