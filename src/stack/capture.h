/* The one way to copy threads out of a target. */
#pragma once

#include "hotspot/code/code_freeing.h"
#include "stack/inspection.h"

/*
 * Fills one snapshot for each request, and leaves the inspection ready to walk them. Gives the
 * state of the JVM's code just before the capture, which code_reuse.h checks the walks against.
 */
struct code_moment capture_threads(struct inspection *inspection,
                                   const struct capture_request *requests,
                                   struct snapshot *snapshots, size_t count);

/* The same in steps, for a batch that is captured over some time. inspection_advance ends it. */
struct code_moment capture_begin_batch(struct inspection *inspection);
void capture_into_batch(struct inspection *inspection, const struct capture_request *requests,
                        struct snapshot *snapshots, size_t count);
