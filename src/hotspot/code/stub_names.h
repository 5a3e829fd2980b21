/* Names of the routines that share a StubRoutines blob. They need libjvm's .symtab. */
#pragma once

#include "hotspot/code/blob.h"

/* As pns spells it: "StubRoutines::call_stub", or else the blob's label. */
const char *stub_label(struct vm *vm, const struct blob *blob, uint64_t pc);
