/*
 * Completes a sample whose stack is deeper than perf's copy, from the thread's stack as it is a few
 * milliseconds later. The thread has run on, so that is trusted only if the bytes where the two
 * parts meet are the same, and the outer frames were the same in several readings in a row.
 */
#pragma once

#include "stack/walker.h"

/* What was read from one thread so far. */
struct stack_tail;

/*
 * Walks the completed sample, and marks the frames that were added as approximate. If that cannot
 * be trusted it gives false, and leaves anything in `stack`. `batch` changes with each batch of
 * samples. Allocates *tail on first use.
 */
bool stack_tail_walk(struct stack_tail **tail, struct inspection *inspection,
                     const struct thread *thread, const struct snapshot *sample, uint64_t batch,
                     struct stack *stack);

/*
 * perf's copy also stops at a page that the thread has never touched, as in a large buffer. Reading
 * that maps the kernel's shared page of zeros there, so that later copies get past it.
 */
void stack_tail_bridge_gap(struct target *target, const struct snapshot *sample);

/* Accepts NULL. */
void stack_tail_free(struct stack_tail *tail);
