/*
 * Steps from each object of a space to the next, by their sizes. The JVM is not asked to make its
 * heap parsable, so the walk jumps over allocation buffers, and searches on where it loses track.
 */
#pragma once

#include "hotspot/gc/spaces.h"
#include "hotspot/heap/heap.h"

enum {
    HEAD_SIZE = 256 /* what sizes an object lies within this much of its start */
};

struct class_tally {
    struct klass *klass;
    uint64_t instances, bytes;
    bool is_wanted; /* set it to have the addresses of its objects */

    int32_t layout_helper;
    uint32_t fixed_size;  /* 0 if its objects differ */
    uint32_t size_offset; /* of the field that sizes a mirror or a stack chunk */
    bool is_stack_chunk;
};

struct deadline {
    uint64_t cpu_ns, wall_ns; /* 0 for none */
};

/* It uses none of the vm's caches, so several can run at once on a live JVM. */
struct space_walk {
    struct vm *vm;
    const space_list *gaps; /* by address */
    uint64_t alignment;
    bool may_forward;
    size_t wanted_limit;
    struct deadline deadline;

    VEC(struct class_tally) classes;
    uint64_t unused_bytes, unparsed_bytes, unread_bytes;
    VEC(uint64_t) wanted; /* addresses, up to the limit */

    struct map by_header; /* from what a header holds to a tally */
    uint8_t *window;
    uint64_t window_start, window_end;
};

/* Call once it has all its classes. */
void space_walk_prepare(struct space_walk *walk);
void walk_space(struct space_walk *walk, struct space space);
void space_walk_free(struct space_walk *walk);
