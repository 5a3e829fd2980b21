/* A carrier's stack is two: that of the virtual thread that it carries, and below it its own. */
#pragma once

#include "hotspot/heap/heap.h"
#include "stack/walker.h"

/*
 * False if the stack carries no virtual thread. Both parts point into `whole`, and each has its own
 * end: a gap above the carrier's first frame is the virtual thread's.
 */
bool stack_split(struct stack *whole, struct stack *mounted, struct stack *carrier);

/*
 * While the JVM thaws a frame for a virtual thread to return to, none of that thread's frames is on
 * the stack. This makes it the carrier's stack alone, as it is while a mount thaws the first
 * frames.
 */
void stack_leave_thaw_to_carrier(struct stack *stack);

/*
 * The virtual thread in a stack that was split. It shares the carrier's tid and JavaThread. If a
 * collection has moved its object since the capture, it has no name and `object` is 0.
 */
struct thread thread_mounted(struct inspection *inspection, const struct thread *carrier,
                             const struct snapshot *snapshot, const struct stack *carrier_stack,
                             struct arena *arena);

/* Reads the name, id and state of a VirtualThread. False if it is none. */
bool thread_describe_virtual(struct inspection *inspection, struct object object,
                             struct thread *thread, struct arena *arena);

/* Whether the virtual thread that this one carries at the moment matches a selector. */
bool thread_carries_match(struct inspection *inspection, const struct thread *carrier,
                          const struct selector *selectors, size_t count);
