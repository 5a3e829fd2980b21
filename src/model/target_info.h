/* Which JVM a dump or a profile is of. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct target_info {
    bool live; /* or else a core */
    pid_t pid;
    const char *java_version; /* NULL if unknown */
    bool packed;              /* it was read from a pack of that JVM or core */
};
