/* The vitals that the kernel keeps for any process. */
#pragma once

#include <sys/types.h>

#include "model/vitals.h"

/* `process` is its directory in /proc. The cgroup's vitals must have been read. */
void read_process_vitals(int process, pid_t pid, struct vitals *vitals);
