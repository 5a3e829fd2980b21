#include "hotspot/peek.h"

bool peek_bytes(struct peek *peek, uint64_t address, void *buffer, size_t size)
{
    /* Null pointers are common in chains, and not worth a system call. */
    peek->failed =
        peek->failed || address < 4096 || !target_read_cached(peek->target, address, buffer, size);
    return !peek->failed;
}

uint64_t peek_unsigned(struct peek *peek, uint64_t address, size_t width)
{
    uint64_t value = 0;
    return peek_bytes(peek, address, &value, width) ? value : 0;
}

static uint64_t extend(uint64_t value, struct vm_field field)
{
    unsigned spare_bits = 64 - 8U * field.width;
    return field.is_signed ? (uint64_t)((int64_t)(value << spare_bits) >> spare_bits) : value;
}

uint64_t peek_field(struct peek *peek, uint64_t structure, struct vm_field field)
{
    uint64_t address = structure + peek_layout(peek, field);
    return peek->failed ? 0 : extend(peek_unsigned(peek, address, field.width), field);
}

bool copied_field(const uint8_t *copy, size_t size, struct vm_field field, uint64_t *value)
{
    if (!field.present || field.at > size || field.width > size - field.at)
        return false;
    uint64_t raw = 0;
    memcpy(&raw, copy + field.at, field.width);
    *value = extend(raw, field);
    return true;
}
