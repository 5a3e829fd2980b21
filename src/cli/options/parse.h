#pragma once

#include "cli/options/options.h"

/* Sets the pid of the JVM that runs this class or jar, or 0. */
typedef bool jvm_finder(const char *name, pid_t *pid, struct error *error);

/* A failure is a wrong command line. Call options_free either way. `find` may be NULL. */
bool options_parse(struct options *options, int argc, char **argv, jvm_finder *find,
                   struct error *error);
void options_free(struct options *options);

/* False if either is NULL. */
bool same_file(const char *path, const char *other_path);
