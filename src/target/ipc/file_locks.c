#include "target/ipc/file_locks.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * A lock is "1: POSIX ADVISORY WRITE 4250 fe:01:1234 0 EOF". Its waiters follow, with "->" after
 * the number. A lock that belongs to an open file has the pid -1, and so has a wait for such a
 * lock.
 */
pid_t file_lock_holder(const char *table, pid_t waiter, uint64_t inode)
{
    pid_t holder = 0, found = 0;
    for (const char *next = table; *next;) {
        char line[160], pid_field[16], file[48];
        size_t length = strcspn(next, "\n");
        snprintf(line, sizeof line, "%.*s", (int)length, next);
        next += length + (next[length] != '\0');
        const char *arrow = strstr(line, "->");
        bool parsed =
            sscanf(arrow ? arrow : line, "%*s %*s %*s %*s %15s %47s", pid_field, file) == 2;
        const char *number = parsed ? strrchr(file, ':') : NULL;
        pid_t pid = number ? (pid_t)strtol(pid_field, NULL, 10) : 0;
        if (!arrow)
            holder = pid;
        if (!arrow || !number || (pid != waiter && pid != -1) ||
            strtoull(number + 1, NULL, 10) != inode)
            continue;
        if (holder <= 0 || (found && found != holder))
            return 0;
        found = holder;
    }
    return found;
}
