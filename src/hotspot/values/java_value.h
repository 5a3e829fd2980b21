/* A value of the Java program, or the reason why it cannot be had. */
#pragma once

#include "hotspot/heap/heap.h"

enum value_state {
    VALUE_KNOWN,
    /* Never allocated. object.klass is its class, if known; a box has its type and bits. */
    VALUE_SCALAR_REPLACED,
    VALUE_OPTIMISED_OUT,
    VALUE_IN_LOST_REGISTER,
    VALUE_BETWEEN_CALLS,    /* compiled code says where its values are only at calls and polls */
    VALUE_PASSED_TO_NATIVE, /* by a compiled wrapper, which keeps no record of it */
    VALUE_MAY_HAVE_MOVED,
    VALUE_UNREADABLE,
};

enum {
    TYPE_REFERENCE = 'L',
    TYPE_RAW = '?', /* a slot whose type is unknown */
};

struct java_value {
    enum value_state state;
    char type;            /* a primitive's descriptor, or one of the two above */
    uint64_t bits;        /* of a primitive or a raw slot; only the type's width counts */
    struct object object; /* of a reference */
};

static inline char value_type_of(const char *descriptor)
{
    return (char)(*descriptor == '[' ? TYPE_REFERENCE : *descriptor);
}

static inline bool type_takes_two_slots(char type)
{
    return type == 'J' || type == 'D';
}

static inline struct java_value value_missing(char type, enum value_state state)
{
    return (struct java_value){.state = state, .type = type};
}

/* A reference that leads to no object. */
static inline struct java_value reference_missing(struct vm *vm)
{
    return value_missing(TYPE_REFERENCE,
                         vm_heap(vm)->closed ? VALUE_MAY_HAVE_MOVED : VALUE_UNREADABLE);
}

/* The value of a field, a static or an array element whose type has this descriptor. */
struct java_value value_at(struct vm *vm, uint64_t address, const char *descriptor);

/* The class that a java.lang.Class stands for. NULL for a primitive's, and for other objects. */
struct klass *mirrored_klass(struct vm *vm, struct object mirror);

/* The one field of Integer and its kind. NULL for other classes, and for NULL. */
const struct field *box_field(struct vm *vm, struct klass *klass);
