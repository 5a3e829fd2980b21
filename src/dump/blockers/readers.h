#pragma once

#include "dump/blockers/context.h"

bool waits_at_read_write_lock(const struct wait *wait);

/* Links writers to every reader of their lock, and readers to the writer that is queued first. */
void link_readers(struct blocker_search *search);
