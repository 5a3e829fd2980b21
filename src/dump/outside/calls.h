/* From a system call to what it waits for, in the JVM or in another process. */
#pragma once

#include "dump/outside/surroundings.h"

struct caller {
    struct surroundings *around;
    pid_t pid, tid;
    int directory;         /* its process's in /proc, or -1 in a core */
    struct target *memory; /* NULL for another process */
};

/* All but the process at the far end, which is processes.h's to describe. */
struct call_wait {
    struct outside_wait wait;
    bool timed, listening;
    pid_t child; /* in the caller's namespace; or -1 for any, or 0 for none */
    struct open_file file;
};

/* False if it waits for nothing that has a name. */
bool read_call(const struct caller *caller, const struct system_call *call,
               struct call_wait *found);
/* The same for a wait that is known from elsewhere. `found` has its action. */
bool read_descriptor(const struct caller *caller, int descriptor, struct call_wait *found);
