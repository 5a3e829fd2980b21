/*
 * The frames of a continuation that are frozen in the heap. Each yield overwrites them, so they are
 * copied first, and both the walk and the values come from that copy.
 */
#pragma once

#include "base/memory_copy.h"
#include "hotspot/frame.h"
#include "hotspot/heap/heap.h"

enum {
    /* The label of a block that is copied beside the chunks, only to show whether it changes. */
    BLOCK_WITNESS,
    BLOCK_CHUNK_HEADER,
    BLOCK_CHUNK_FRAMES,
};

enum {
    FROZEN_BYTES_LIMIT = 256 << 20
};

/*
 * Appends the continuation's chunks, and sets `partial` at one that cannot be read. False if the
 * copy would grow past `limit` bytes.
 */
bool copy_chunks(struct vm *vm, struct object continuation, size_t limit, struct memory_copy *copy);

/* Appends the frames, innermost first. If that fails, the frames up to the fault are there. */
bool chunk_frames(struct vm *vm, const struct memory_copy *copy, frame_list *frames);

/* The method that a frame is in, which may be inlined. NULL for a stub or a native wrapper. */
const struct method *innermost_method(struct vm *vm, const struct frame *frame, int *bci);
