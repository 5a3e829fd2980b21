/* The user's command, run after each incident. Nothing here waits for it. */
#pragma once

#include "watch/incident.h"

struct hook {
    pid_t pid; /* and its process group */
    uint64_t deadline_ns;
    bool was_killed;
};

typedef VEC(struct hook) hook_list;

/* The facts go into its environment. `path` is the incident's folder. */
void hook_start(hook_list *hooks, const char *command, const struct incident *incident,
                const char *path);

/* Reports and forgets those that have ended, and kills those whose time is up. */
void hooks_tend(hook_list *hooks);
/* Brings their deadlines forward to this time. */
void hooks_hurry(hook_list *hooks, uint64_t deadline_ns);
