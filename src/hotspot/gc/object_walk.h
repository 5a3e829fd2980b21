/* Counts the objects of all of the heap's spaces, by class. */
#pragma once

#include "hotspot/gc/space_walk.h"

struct object_walk {
    space_list spaces, gaps;
    bool has_all_spaces;
    struct space_walk sum; /* its classes are all that are loaded */
};

/* Of every object's address and size. 0 if it is unknown. */
uint64_t object_alignment(struct vm *vm);

/* Fixes the spaces' tops, so later objects are not counted. Call object_walk_free afterwards. */
void object_walk_begin(struct object_walk *walk, struct vm *vm);
/* Takes about `budget_ns` of CPU time at most, unless that is 0. */
void object_walk_run(struct object_walk *walk, uint64_t budget_ns);
void object_walk_free(struct object_walk *walk);
