/* The bytes of a core: the file itself, or what it unpacks to in a sparse temporary file. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "base/error.h"

#define UNPACKED_SIZE_LIMIT (UINT64_C(1) << 40)

struct core_input {
    char *path;
    int descriptor;
    uint64_t size; /* of what can be read so far */
    time_t modified;
    const char *compression;   /* or NULL */
    bool damaged;              /* unpacking ended at data that makes no sense */
    struct unpacker *unpacker; /* NULL when there is no more to unpack */
};

/* Call core_input_close whether or not it succeeds. */
bool core_input_open(struct core_input *input, const char *path, struct error *error);

/* Unpacks until `size` bytes can be read or the data ends, which is no failure. */
bool core_input_reach(struct core_input *input, uint64_t size, struct error *error);

/* Unpacks no more, and frees what unpacking needs. */
void core_input_finish(struct core_input *input);
void core_input_close(struct core_input *input);

/* Reads until the buffer is full, the file ends or an error occurs. Gives the length. */
size_t read_at(int descriptor, uint64_t offset, void *buffer, size_t size);
