#pragma once

#include "dump/threads/builder.h"

/* Captures these threads once more, and brings the evidence of their waits up to date. */
void dump_look_again(struct dump_builder *builder, const size_t *indexes, size_t count);
