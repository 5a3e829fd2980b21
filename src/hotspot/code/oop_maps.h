/* Finds slots of stubs and native wrappers. Offsets are in bytes from the frame's sp. */
#pragma once

#include "hotspot/code/blob.h"

/* Where the stub keeps one of its caller's registers, by HotSpot's number, during the call. */
bool stub_saved_register(struct vm *vm, const struct blob *stub, uint64_t number, uint64_t *offset);

/* Where the wrapper of an instance method keeps `this`. */
bool wrapper_receiver(struct vm *vm, const struct blob *wrapper, uint64_t *offset);
