/* Streaming decompressors behind one interface. Each reads concatenated streams as one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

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
