/* Says what a target is, when it is not a JVM that jpns can read. */
#pragma once

#include "target/proc/procfs.h"
#include "target/target.h"

/*
 * For a live process or a core with no HotSpot in it: OpenJ9, a native image, a launcher that has
 * yet to load its JVM, a wrapper script or any other program.
 */
void explain_not_hotspot(struct target *target, struct error *error);

/* OpenJ9 has a libjvm.so too, but none of HotSpot's tables. */
bool is_openj9(const struct target *target);

void explain_32_bit(struct target *target, struct error *error);

/* For a kernel thread, or a process that has ended. */
void explain_no_memory(pid_t pid, const struct procfs_stat *stat, struct error *error);
