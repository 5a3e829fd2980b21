/* Turns a snapshot into frames, through native and Java code alike. */
#pragma once

#include "hotspot/frame.h"
#include "stack/threads.h"

enum {
    FRAME_LIMIT = 4 * 1000 * 1000
};

/* Reuse one between walks. A zeroed one is empty. */
struct stack {
    frame_list frames;      /* innermost first */
    enum walk_end end;      /* the first thing that went wrong, if anything did */
    uint64_t end_address;   /* the pc or stack address concerned, or 0 */
    enum walk_end last_end; /* these two count only if `end` does */
    size_t frames_at_last_end;
};

/* A partial stack is a result. Where frames are lost midway, the next one has FRAME_AFTER_GAP. */
void walk_stack(struct inspection *inspection, const struct thread *thread,
                const struct snapshot *snapshot, struct stack *stack);

/* The same, from any registers. */
void walk_stack_from(struct inspection *inspection, const struct thread *thread,
                     const struct snapshot *snapshot, const struct cursor *start,
                     struct stack *stack);

/* A few fixed words, fit to group by. NULL for WALK_COMPLETE. */
const char *walk_end_reason(enum walk_end end);

void stack_free(struct stack *stack);
