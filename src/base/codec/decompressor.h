/* Decompression: of a buffer at once, or of a file of any size in steps. */
#pragma once

#include "base/span.h"

enum compression {
    COMPRESSION_DEFLATE, /* without zlib's header, as in a zip archive */
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD,
    COMPRESSION_XZ,
};

/* For the caller to free. NULL if the data is damaged or unpacks to more than `limit` bytes. */
uint8_t *decompress(enum compression format, struct span packed, size_t limit, size_t *size);

/* A step advances both sides past what it used. */
struct codec_buffers {
    const uint8_t *input;
    size_t input_size;
    uint8_t *output;
    size_t output_size;
};

enum codec_result {
    CODEC_OK,
    CODEC_DAMAGED,
    CODEC_NO_MEMORY,
};

/* Reads concatenated streams as one. */
struct codec {
    const char *name;
    void *(*open)(void); /* NULL without memory */
    enum codec_result (*step)(void *state, struct codec_buffers *buffers);
    void (*close)(void *state);
};

/* The codec for a file that starts with these bytes, or NULL. */
const struct codec *codec_for(const uint8_t *bytes, size_t size);

/* Copies its input: for a pipe, which can be read only once. */
extern const struct codec codec_copy;
