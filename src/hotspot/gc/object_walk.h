/*
 * Steps from each object of a space to the next, by their sizes. The JVM is not asked to make its
 * heap parsable, so the walk jumps over allocation buffers, and searches on where it loses track.
 */
#pragma once

#include "hotspot/gc/spaces.h"
#include "hotspot/heap/heap.h"

struct class_tally {
    struct klass *klass;
    uint64_t instances, bytes;
    bool is_wanted; /* set it to have the addresses of its objects */

    int32_t layout_helper;
    uint32_t fixed_size;  /* 0 if its objects differ */
    uint32_t size_offset; /* of the field that sizes a mirror or a stack chunk */
    bool is_stack_chunk;
};

struct object_walk {
    struct vm *vm;
    space_list spaces;
    bool has_all_spaces;
    VEC(struct class_tally) classes; /* all that are loaded */
    uint64_t unused_bytes, unparsed_bytes, unread_bytes;
    VEC(uint64_t) wanted; /* addresses, up to the limit */
    size_t wanted_limit;

    struct map by_header; /* from what a header holds to a tally */
    space_list gaps;      /* by address */
    uint64_t alignment;
    bool may_forward;
    uint8_t *window;
    uint64_t window_start, window_end;
};

/* Fixes the spaces' tops, so later objects are not counted. Call object_walk_free afterwards. */
void object_walk_begin(struct object_walk *walk, struct vm *vm);
/* Takes about `budget_ns` of CPU time at most, unless that is 0. */
void object_walk_run(struct object_walk *walk, uint64_t budget_ns);
void object_walk_free(struct object_walk *walk);
