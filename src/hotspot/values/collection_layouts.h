/* Where each of the JDK's collections keeps its contents. */
#pragma once

#include <stdbool.h>

enum collection_shape {
    SHAPE_EMPTY,
    SHAPE_FIELDS,   /* `item`, and `value` or a second element in `next`, are its own fields */
    SHAPE_ARRAY,    /* `size` slots or all of them, from the index in `start`, and round the end */
    SHAPE_PAIRS,    /* an array of keys and values in turn */
    SHAPE_ENUM_MAP, /* an array of all possible keys, and one of their values in `value` */
    SHAPE_ENUM_SET, /* an array of all possible elements, and their bits in `value` */
    SHAPE_CHAIN,
    SHAPE_BINS, /* an array of chains */
    SHAPE_TREE,
    SHAPE_WRAPPER, /* these three show the collection in `root` */
    SHAPE_KEYS,
    SHAPE_VALUES,
};

/* The strings are names of fields. */
struct collection_layout {
    const char *class_name; /* after "java.util." */
    enum collection_shape shape;
    bool is_map;
    bool has_gaps;    /* null is no entry */
    const char *root; /* the array, the first node or the wrapped collection */
    const char *size;
    const char *item, *value, *next; /* of a node */
    const char *previous;            /* where `root` need not be the first node */
    const char *start, *end;         /* of a ring */
    const char *null_mask;           /* a static field whose value stands for null */
    const char *null_mask_class;     /* where another class declares it */
};

/* NULL for a class that is not listed itself. */
const struct collection_layout *collection_layout_of(const char *class_name);
