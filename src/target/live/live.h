/* A running process as a target. Nothing here writes to it, signals it or leaves it stopped. */
#pragma once

#include "target/target.h"

/* Takes a thread's id for its process's. The error says what stands in the way. */
struct target *live_open(pid_t pid, struct error *error);

/*
 * Stops every thread until live_thaw or target_close. Captures then have all registers. If jpns is
 * killed, or suspended by Ctrl-Z, the threads run again first.
 */
bool live_freeze(struct target *target, struct error *error);
void live_thaw(struct target *target);
/* False again after Ctrl-Z. */
bool live_is_frozen(struct target *target);
/* How many threads would not stop. They are captured as if there were no freeze. */
size_t live_freeze_missed(struct target *target);

/*
 * Runs the job in the thread that makes the stops, until about `end_ns`. Its captures then wait for
 * no other thread of jpns. It must return at once when live_job_must_end says so after one.
 */
void live_run_stopping_job(struct target *target, void (*job)(void *), void *context,
                           uint64_t end_ns);
bool live_job_must_end(struct target *target);

/*
 * Lets an idle CPU read the resting ones of these threads while the caller does something else.
 * The next capture into these snapshots, with the same requests, then does only what is left.
 * Until then, or until live_capture_forget, both arrays belong to the target.
 */
void live_capture_ahead(struct target *target, const struct capture_request *requests,
                        struct snapshot *snapshots, size_t count);
void live_capture_forget(struct target *target, const struct snapshot *snapshots);

/* /proc/PID and its task directory, borrowed. */
int live_directory(struct target *target);
int live_tasks(struct target *target);

/* False once the process has exited or replaced its program. */
bool live_is_alive(struct target *target);

/* Whether its memory is that of one instant, as in a core or under a freeze. */
static inline bool target_stands_still(struct target *target)
{
    return !target->live || live_is_frozen(target);
}
