#pragma once

#include "dump/dump.h"

/* False if the thread waits for nothing that has a name. Leaves the owner as a clue. */
bool read_wait(struct dump *dump, const struct dump_thread *thread, const struct snapshot *snapshot,
               struct wait *wait);
