/* Which JDK a core needs, when the one at hand is another or none is. */
#pragma once

#include "model/dump.h"
#include "stack/inspection.h"

/* NULL for a live process, and for a core whose libjvm was found. */
const struct needed_jdk *find_needed_jdk(struct inspection *inspection, struct arena *arena);
