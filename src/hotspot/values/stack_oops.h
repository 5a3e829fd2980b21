/* References as frames hold them, which is not always as the heap does. */
#pragma once

#include "hotspot/code/blob.h"
#include "hotspot/values/frame_view.h"
#include "hotspot/values/java_value.h"

/* A frame's `chunk_oops`. Any other value is the ZGC colour of its chunk's plain addresses. */
enum {
    CHUNK_OOPS_PLAIN,
    CHUNK_OOPS_COMPRESSED, /* a collector has narrowed each of them where it lay */
};

/* Generational ZGC keeps no colour in these, and brings them up to date only when it must. */
bool roots_lack_colour(struct vm *vm);

/* From a full-width slot or register of the frame. */
struct java_value stack_reference(const struct frame_view *view, uint64_t word);
struct java_value narrow_reference(struct vm *vm, uint32_t reference);
/* From the constants of a compiled method. */
struct java_value code_reference(struct vm *vm, const struct blob *nmethod, uint64_t word);
/* From a JavaThread's own fields, such as its lock stack, read just now. */
struct java_value thread_reference(struct vm *vm, uint64_t java_thread, uint64_t word);
