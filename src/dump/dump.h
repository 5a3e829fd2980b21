/* Gathers a dump of a JVM or a core. */
#pragma once

#include "dump/threads/builder.h"

/* Captures, walks and analyses. Call dump_builder_free whether or not it succeeds. */
bool dump_take(struct inspection *inspection, const struct dump_options *options,
               struct dump_builder *builder, struct error *error);

/* Whether a thread that is shown, or else one that was captured, matches this selector. */
bool dump_has_match(const struct dump *dump, const struct selector *selector, bool shown);
