/* The folder of incidents. Several watches can share one. */
#pragma once

#include "base/error.h"
#include "watch/incident.h"

/* Creates it if need be, and sees that it can be written to. A full disk passes. */
bool folder_prepare(const char *path, struct error *error);

/* The incident appears whole or not at all. Gives its name, which the caller frees; or NULL. */
char *folder_add(const char *path, const struct incident *incident, struct error *error);

/* Removes jpns's own oldest incidents, but never `spared`, until the rest fit. Gives how many. */
size_t folder_trim(const char *path, uint64_t limit, const char *spared);
