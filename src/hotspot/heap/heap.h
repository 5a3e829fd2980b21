/*
 * Objects on the Java heap, under every collector. While a collector moves them, any reference may
 * lead to the wrong object, so read them inside the guard of guard.h.
 */
#pragma once

#include "base/text.h"
#include "hotspot/meta/klass.h"

enum collector {
    COLLECTOR_PLAIN, /* moves objects only in pauses: Serial, Parallel, G1, CMS, Epsilon */
    COLLECTOR_SHENANDOAH,
    COLLECTOR_Z,
};

/* What changes when a collector has moved objects, or has begun to. */
struct heap_signs {
    uint32_t count, full_count;
    uint32_t safepoints; /* these two are for the concurrent collectors */
    uint64_t colour;
};

struct heap {
    bool readable;
    enum collector collector;
    bool narrow_oops;
    bool narrow_klasses;
    bool compact_headers;
    uint64_t oop_base, klass_base;
    unsigned oop_shift, klass_shift;
    size_t reference_size;
    size_t array_length_offset;
    struct zgc *zgc;

    /* The guard's. A core that was taken in a pause is closed for good. */
    const char *closed;
    bool guarded;
    struct heap_signs signs;
    uint64_t epoch, epochs;
};

const struct heap *vm_heap(struct vm *vm);
/* The reserved range. False for a collector that states none. */
bool heap_extent(struct vm *vm, uint64_t *start, uint64_t *end);

/* Whether a word that vm.unmoved_objects points to says that its object has moved after all. */
bool heap_word_forwards(const struct heap *heap, uint64_t word);

/* `klass` is NULL for null, and `address` is then 0. */
struct object {
    uint64_t address;
    struct klass *klass;
};

/* All of these give false if there is no such object; null itself is a success. */

/* From a plain address, as thread stacks hold them. */
bool object_at(struct vm *vm, uint64_t address, struct object *object);
/* From a full-width value as the heap or a handle holds it, with ZGC's colours. */
bool object_from_wide(struct vm *vm, uint64_t reference, struct object *object);
bool object_from_narrow(struct vm *vm, uint32_t reference, struct object *object);
/* From a reference slot inside another object. */
bool object_in_slot(struct vm *vm, uint64_t slot, struct object *object);
/* From the value of a VM field that is an oop in old JDKs and an OopHandle in newer ones. */
bool object_from_vm_field(struct vm *vm, struct vm_field field, uint64_t value,
                          struct object *object);

/* 0 until something has asked for the hash, and while a lock has displaced it. */
uint32_t object_identity_hash(struct vm *vm, struct object object);

/* The class's java.lang.Class, which holds its static fields. */
bool klass_mirror(struct vm *vm, const struct klass *klass, struct object *mirror);

/* These fail if the holder is null, or the field is NULL or of another type. */
bool field_object(struct vm *vm, struct object holder, const struct field *field,
                  struct object *value);
/* Any primitive but float and double. */
bool field_integer(struct vm *vm, struct object holder, const struct field *field, int64_t *value);

/* The same by name. A subclass's field hides its superclass's, as in Java. */
bool object_member(struct vm *vm, struct object holder, const char *name, struct object *value);
bool object_integer(struct vm *vm, struct object holder, const char *name, int64_t *value);

struct array {
    uint64_t elements;
    uint32_t length;
    uint32_t element_size;
};

bool object_array(struct vm *vm, struct object object, struct array *array);

/*
 * Appends a String, a StringBuilder or a char[] as UTF-8, up to `limit` characters. `length`, which
 * may be NULL, receives its whole length.
 */
bool object_text(struct vm *vm, struct object string, size_t limit, struct text *text,
                 size_t *length);
