/* The command of `jpns sample -- COMMAND`, and the search for its JVMs. */
#pragma once

#include "cli/io/signal_queue.h"
#include "cli/options/options.h"
#include "stack/inspection.h"
#include "target/proc/jvm_search.h"

struct launched_jvm {
    pid_t pid;
    uint64_t found_ns;
    bool opened;
    bool gone;            /* so its pid may be another's by now */
    struct error failure; /* why it is not sampled; may be empty */
};

struct launch {
    pid_t pid;
    bool ended;
    int status; /* as a shell gives it */
    uint64_t started_ns, ended_ns;
    bool has_descendants;
    uint64_t next_search_ns;
    VEC(struct launched_jvm) jvms; /* all that were ever found */
    pid_list strangers;
};

/* On failure, `status` is what a shell would give. */
bool launch_start(struct launch *launch, char **command, const struct signal_queue *signals,
                  struct error *error);

/* Notes whether the command has ended, without waiting. */
void launch_reap(struct launch *launch);

/*
 * Looks once for a further JVM among the command and its descendants, and sets `next_search_ns`.
 * `opened` lasts until the next call.
 */
struct inspection *launch_open_jvm(struct launch *launch, const struct options *options,
                                   struct launched_jvm **opened);

/* Notes that a JVM has ended. It may have replaced itself with another, under the same pid. */
void launch_forget_jvm(struct launch *launch, pid_t pid);

/* Whether the command has left nothing behind that may yet become a JVM. */
bool launch_is_hopeless(const struct launch *launch);

/* Passes on a signal that was meant for the command, unless it has had it from the terminal. */
void launch_forward(const struct launch *launch, struct wakening wakening);

/* Waits for the command to end, and gives its status. */
int launch_wait(struct launch *launch, struct signal_queue *signals);

void launch_free(struct launch *launch);
