/* A core file as a target. */
#pragma once

#include "target/target.h"

struct core_options {
    const char *sysroot;   /* where the mapped files are now; may be NULL */
    const char *java_home; /* where the JDK's files are now; may be NULL */
};

/* The error says what the file is, if it is no core. */
struct target *core_open(const char *path, const struct core_options *options, struct error *error);
