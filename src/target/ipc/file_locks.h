/* /proc/locks. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The process behind which this one waits for a lock on this file. 0 if it is not one for sure. */
pid_t file_lock_holder(const char *table, pid_t waiter, uint64_t inode);
