/* Watches a live JVM for a while, so that a dump can tell what lasts from what passes. */
#pragma once

#include "dump/threads/builder.h"
#include "vitals/vitals.h"

/* Takes the dump options' watch_ns. Never fails: a thread that it could not see has no history. */
struct history *history_watch(struct inspection *inspection, const struct dump_options *options,
                              struct vitals_watch *watch);

/* Gives the threads of a dump that was taken right afterwards their histories, and frees it.
 * Accepts NULL. */
void history_apply(struct history *history, struct dump_builder *builder);
