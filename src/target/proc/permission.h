/* Why the kernel will not let jpns read a process, and what to change. */
#pragma once

#include "base/error.h"
#include "target/proc/procfs.h"

struct permission_facts {
    pid_t pid;
    struct procfs_status self, target;
    bool dumpable;
    bool other_user_namespace; /* jpns is in one that is not the machine's own */
    int ptrace_scope;          /* Yama's; 0 without it */
};

void explain_permission_facts(const struct permission_facts *facts, struct error *error);

/* `directory` is the process's, in /proc. Returns false, as `fail` does. */
bool explain_no_permission(int directory, pid_t pid, struct error *error);
