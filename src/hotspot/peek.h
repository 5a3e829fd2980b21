/*
 * A chain of reads from the VM, through the page cache. The first failure sticks and makes later
 * reads give 0, so check `failed` before believing any of them. An absent field is a failure.
 */
#pragma once

#include "target/target.h"
#include "vmstructs/layout.h"

struct peek {
    struct target *target;
    bool failed;
};

bool peek_bytes(struct peek *peek, uint64_t address, void *buffer, size_t size);
/* `width` is at most 8. */
uint64_t peek_unsigned(struct peek *peek, uint64_t address, size_t width);
/* Signed fields are sign-extended. */
uint64_t peek_field(struct peek *peek, uint64_t structure, struct vm_field field);

static inline uint64_t peek_word(struct peek *peek, uint64_t address)
{
    return peek_unsigned(peek, address, sizeof(uint64_t));
}

static inline uint64_t peek_static(struct peek *peek, struct vm_field field)
{
    return peek_field(peek, 0, field);
}

/* An offset, size or constant itself. */
static inline uint64_t peek_layout(struct peek *peek, struct vm_field field)
{
    peek->failed |= !field.present;
    return field.at;
}

/* A field of a structure that was copied earlier. */
bool copied_field(const uint8_t *copy, size_t size, struct vm_field field, uint64_t *value);
