/* Makes a pack. */
#pragma once

#include "dump/threads/builder.h"
#include "pack/pack.h"

/* What a pack's dump must be taken with. A minimal pack has only what its walks read. */
struct dump_options pack_dump_options(bool minimal);

/* Appends the file. The builder's source is read further, but no thread is stopped. */
bool pack_make(struct dump_builder *builder, bool minimal, const remark_list *remarks,
               struct text *file, struct error *error);
