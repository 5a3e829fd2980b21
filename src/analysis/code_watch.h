/*
 * A perf sample is walked some milliseconds after it was taken. Its code may have been freed by
 * then, and another method put at the same address, perhaps with the same frame size.
 */
#pragma once

#include "stack/location.h"
#include "stack/walker.h"

struct code_moment {
    uint32_t sites_made;
    uint64_t metadata_epoch;
    bool has_mark;
    uint64_t freeing_mark;
};

/* A zeroed one is empty. It serves one inspection. */
struct code_watch {
    uint32_t sites_made;
    struct map first_sites; /* by blob or method */
    struct map blobs;       /* the last one seen at each address */
    struct code_moment before_samples, at_last_drain;
};

/* Call for every frame that is recorded. */
void code_watch_note(struct code_watch *watch, const struct frame *frame, const struct site *site);

/* Call just before the rings are drained: all of the next drain's samples are taken after this. */
void code_watch_mark_drain(struct code_watch *watch, struct inspection *inspection);

/* How many of the innermost frames cannot have been replaced since the sample: mostly all. */
size_t code_watch_trusted_frames(const struct code_watch *watch, struct inspection *inspection,
                                 const struct stack *stack);

void code_watch_free(struct code_watch *watch);
