/* A running process as a target. Nothing here writes to it, signals it or leaves it stopped. */
#pragma once

#include "target/target.h"

struct live_options {
    bool never_stop; /* use no ptrace: a running thread's capture fails, but still has its record */
};

/* Takes a thread's id for its process's. The error says what stands in the way. */
struct target *live_open(pid_t pid, const struct live_options *options, struct error *error);

/* Stops every thread until live_thaw or target_close. Captures then have all registers. */
bool live_freeze(struct target *target, struct error *error);
void live_thaw(struct target *target);

/* False once the process has exited or replaced its program. */
bool live_is_alive(struct target *target);
