/* Where a JVM's memory is: the objects of its heap by class, and the process's pages by use. */
#pragma once

#include "base/vec.h"
#include "model/target_info.h"
#include "model/vitals.h"

enum space_role {
    SPACE_EDEN,
    SPACE_SURVIVOR,
    SPACE_OLD,
    SPACE_HUMONGOUS,
    SPACE_ANY, /* of a collector that has no generations, or does not tell them */
    SPACE_ROLE_COUNT
};

struct class_count {
    const char *name; /* raw; it lasts as long as the inspection */
    uint64_t instances, bytes;
};

/* It counts garbage too. All that the spaces hold is in a class or in one of the three rests. */
struct histogram {
    VEC(struct class_count) classes; /* the most bytes first */
    uint64_t instances, bytes;
    struct figure spaces[SPACE_ROLE_COUNT];
    uint64_t unused_bytes;   /* the ends of threads' allocation buffers */
    uint64_t unparsed_bytes; /* where no object could be made out */
    uint64_t unread_bytes;   /* for lack of time */
    const char *approximate; /* why it is not exact, or NULL */
};

/* X(ID, key, title) */
#define MEMORY_USES(X)                                                                             \
    X(JAVA_HEAP, java_heap, "Java heap")                                                           \
    X(METASPACE, metaspace, "metaspace")                                                           \
    X(CODE_CACHE, code_cache, "code cache")                                                        \
    X(THREAD_STACKS, thread_stacks, "thread stacks")                                               \
    X(DIRECT_BUFFERS, direct_buffers, "direct buffers")                                            \
    X(MALLOC, malloc, "malloc's arenas and blocks")                                                \
    X(MAPPED_FILES, mapped_files, "mapped files")                                                  \
    X(OTHER, other, "the rest, such as the collector's tables")

enum memory_use {
#define DECLARE(ID, key, title) USE_##ID,
    MEMORY_USES(DECLARE)
#undef DECLARE
    USE_COUNT
};

/* A core does not say what was resident, so its map has the bytes that it holds. */
struct memory_map {
    struct figure total, swapped;
    struct figure uses[USE_COUNT]; /* one that is unknown is part of others */
};

struct heap_survey {
    struct target_info target;
    uint64_t taken_unix_ns;
    struct vitals vitals;
    struct histogram histogram;
    struct memory_map map;
};
