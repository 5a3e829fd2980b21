/* The VM keeps no list of virtual threads. The JDK's thread containers do, in the heap. */
#pragma once

#include "hotspot/heap/heap.h"

struct listed_thread {
    struct object object;
    int64_t id;
};

struct virtual_listing {
    VEC(struct listed_thread) threads; /* in order of address, and each once */
    bool damaged;                      /* some part was unreadable, and threads may be missing */
    bool tracks_all;                   /* false under -Djdk.trackAllThreads=false */
    struct klass *containers_class;
    size_t enough; /* set it to stop early, after about this many threads; 0 for all */
};

/*
 * Replaces the listing's threads; start with a zeroed one. Structured task scopes hang from the
 * threads that own them, so this needs the Thread objects of the platform threads.
 */
void list_virtual_threads(struct vm *vm, const struct object *platform_threads, size_t count,
                          struct virtual_listing *listing);
