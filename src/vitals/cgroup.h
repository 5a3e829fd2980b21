/* The limits of a process's cgroups, of version 1 or 2. The tightest of the ancestors counts. */
#pragma once

#include "model/vitals.h"

/* `process` is its directory in /proc. */
void read_cgroup_vitals(int process, struct cgroup_vitals *vitals);

/*
 * The same from the texts of its `cgroup` file and of a `mountinfo` whose paths start at `root`.
 * False if that has no mount that holds the process.
 */
bool read_cgroups_in(int root, const char *mounts, const char *groups,
                     struct cgroup_vitals *vitals);
