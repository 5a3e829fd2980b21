/*
 * The contents of the JDK's collections and maps, of their subclasses, and of the wrappers and
 * views around them. Nothing is locked, so one that changes meanwhile may read as damaged.
 */
#pragma once

#include "hotspot/heap/heap.h"

struct collection_entry {
    struct object item; /* an element, or a map's key */
    struct object value;
};

struct collection {
    VEC(struct collection_entry) entries; /* lists, queues and sorted kinds in their order */
    uint64_t size;                        /* also counts what is beyond the limit */
    bool size_is_minimum;                 /* it records no size, and was too long to count */
    bool is_map;
    bool damaged; /* some part was unreadable, and entries may be missing */
};

/*
 * Reads the first `limit` entries. False if the object is null, or no collection of a known kind.
 * Either way the result is one for collection_free.
 */
bool collection_read(struct vm *vm, struct object object, size_t limit,
                     struct collection *collection);
/* The same, but it does not go on to count the rest. */
bool collection_read_first(struct vm *vm, struct object object, size_t limit,
                           struct collection *collection);
void collection_free(struct collection *collection);

#define AUTO_COLLECTION __attribute__((cleanup(collection_free)))
