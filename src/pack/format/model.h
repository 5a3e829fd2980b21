/*
 * A finished dump in a pack, field by field. The order of the fields is the format, so any change
 * to it needs a new PACK_VERSION. What is read is checked for all that reports rely on.
 */
#pragma once

#include "base/span.h"
#include "dump/threads/builder.h"

/* The epoch is that of the pack's objects, or 0 if it has none. */
void model_write(struct dump_builder *builder, uint64_t heap_epoch, struct text *part);
/* Fills a builder that has only its inspection and options. False if the part makes no sense. */
bool model_read(struct dump_builder *builder, struct span part);
