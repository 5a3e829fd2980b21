/* Decompression of debug data. Results are the caller's to free, and NULL on any failure. */
#pragma once

#include "base/span.h"

/* The data must inflate to exactly `size` bytes. */
uint8_t *inflate_zlib(struct span packed, size_t size);
uint8_t *inflate_zstd(struct span packed, size_t size);

/* Fails if the data inflates to more than `limit` bytes. */
uint8_t *inflate_xz(struct span packed, size_t limit, size_t *size);
