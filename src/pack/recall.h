/* The dump in a pack, as a command's options want it. */
#pragma once

#include "dump/dump.h"

/* As dump_take, and for a pack too. */
bool dump_take_or_recall(struct inspection *inspection, const struct dump_options *options,
                         struct dump_builder *builder, struct error *error);
