/* HotSpot's compressed integer streams: scopes, line tables, oop maps and field streams. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A read past the end gives 0 and sets `failed`, so check once after a group of reads. */
struct unsigned5 {
    const uint8_t *bytes;
    size_t size;
    size_t position;
    uint8_t excluded; /* byte values below this never occur: layout.unsigned5_excluded */
    bool failed;
};

uint8_t unsigned5_byte(struct unsigned5 *stream);
uint32_t unsigned5_next(struct unsigned5 *stream);
int32_t unsigned5_next_signed(struct unsigned5 *stream);
