/* Java classes and their fields. */
#pragma once

#include "hotspot/vm.h"

enum {
    ACCESS_STATIC = 0x8,
    ACCESS_SYNCHRONIZED = 0x20,
    ACCESS_NATIVE = 0x100,
};

/* Of a field that holds a value object in place. It is no type, so nothing reads such a field. */
#define FLAT_SIGNATURE "Q"

struct field {
    const char *name;
    const char *signature;
    uint32_t offset; /* in the object; for a static field, in the class's mirror */
    uint16_t access;
    bool injected; /* added by the VM */
};

/* Lasts as long as the vm, even if the class is unloaded. */
struct klass {
    uint64_t address;
    const char *name; /* dotted; an array's is a descriptor, such as "[Ljava.lang.String;" */
    uint64_t super;
    int32_t layout_helper; /* positive for instances, negative for arrays */

    /* Filled on first use, by the functions below. */
    uint64_t checked_epoch;
    const char *internal_name;
    bool fields_read;
    const struct field *fields;
    size_t field_count;
    bool module_read;
    const char *module;
    const char *module_version;
};

/* NULL if no class is at this address. */
struct klass *klass_at(struct vm *vm, uint64_t address);
/* The same, but checked now: a concurrent collector gives a class's place to another at any time.
 */
struct klass *klass_read(struct vm *vm, uint64_t address);
/* A class that the layout names, such as layout.thread_klass. */
struct klass *klass_known(struct vm *vm, struct vm_field variable);
struct klass *klass_super(struct vm *vm, const struct klass *klass);
/* Whether the class or one of its superclasses has this dotted name. */
bool klass_extends(struct vm *vm, struct klass *klass, const char *name);

/* The fields that the class itself declares. */
const struct field *klass_fields(struct vm *vm, struct klass *klass, size_t *count);
/* Searches the superclasses too. Accepts a NULL class. */
const struct field *klass_find_field(struct vm *vm, struct klass *klass, const char *name);

/* Calls `visit` for every loaded class, until it returns false. */
void klass_each(struct vm *vm, bool (*visit)(struct klass *klass, void *context), void *context);
/* The first loaded class with this dotted name. It visits every class, so keep the result. */
struct klass *klass_named(struct vm *vm, const char *name);
