/* Where a compiled method keeps each local and each locked object, at one pc. */
#pragma once

#include "vmstructs/unsigned5.h"

/* What differs between JVMs. */
struct scope_dialect {
    uint8_t narrow_oop_type;      /* Location::narrowoop */
    bool objects_have_flag;       /* wherever allocation merges are reduced */
    bool objects_have_properties; /* a value after the class, wherever there are value classes */
};

enum scope_value_kind {
    SCOPE_DEAD,
    SCOPE_ON_STACK,     /* `number` is a byte offset from the frame's unextended sp */
    SCOPE_IN_REGISTER,  /* `number` is HotSpot's, which counts 32-bit halves */
    SCOPE_CONSTANT,     /* `number` holds the bits of a primitive */
    SCOPE_CONSTANT_OOP, /* `number` counts from 1 in the method's oops; 0 is null */
    SCOPE_OBJECT,       /* replaced by scalars: `number` is its id, `parts` its class and fields */
    SCOPE_MERGE,        /* one of several: `parts` are a selector, a pointer and the candidates */
    SCOPE_OBJECT_ID,    /* an object or a merge that the pool defines under the id `number` */
};

enum scope_content {
    CONTENT_32_BITS,
    CONTENT_64_BITS,
    CONTENT_OOP,
    CONTENT_NARROW_OOP,
    CONTENT_OTHER, /* vectors, return addresses and x87's widened floats */
};

struct scope_value {
    enum scope_value_kind kind;
    enum scope_content content;
    uint64_t number;
    /* Positions in the stream: of the values that open an object or a merge, and of its list. */
    size_t parts, list;
};

struct scope_monitor {
    struct scope_value lock; /* the BasicLock */
    struct scope_value owner;
    bool eliminated;
};

/* Locals, monitors, the pool, fields and candidates are lists: a count, and then the items. */
uint32_t scope_list_open(struct unsigned5 *stream, size_t position);

/* Both leave the stream after the whole item, nested values included. */
bool scope_value_decode(struct unsigned5 *stream, struct scope_dialect dialect,
                        struct scope_value *value);
bool scope_monitor_decode(struct unsigned5 *stream, struct scope_dialect dialect,
                          struct scope_monitor *monitor);

/* The definition of an object or a merge, at any depth of the pool that begins at `pool`. */
bool scope_pool_find(struct unsigned5 stream, struct scope_dialect dialect, size_t pool,
                     uint64_t id, struct scope_value *definition);
