/* The kernel's threads joined with the JVM's. */
#pragma once

#include "model/thread.h"
#include "stack/inspection.h"
#include "stack/selector.h"

typedef VEC(struct thread) thread_list;

/* Replaces the list's contents, in order of tid. */
bool threads_list(struct inspection *inspection, thread_list *threads, struct error *error);

/*
 * When a thread ends, the next one may get its JavaThread and so lend it a name. This says of each
 * thread whether it has lost its own by now, and if so makes it a thread that the VM does not know.
 */
void threads_drop_lost_records(struct inspection *inspection, struct thread **threads, size_t count,
                               bool *lost);

struct capture_request thread_capture_request(const struct inspection *inspection,
                                              const struct thread *thread);

/* Adds the thread's status and blocker, which could be another wait's if they were read later. */
void thread_watch_status(const struct inspection *inspection, const struct thread *thread,
                         struct capture_request *request);

/* Reads names and states, inside the heap's guard. `snapshot` may be NULL. `arena` gets the name.
 */
void thread_describe(struct inspection *inspection, struct thread *thread,
                     const struct snapshot *snapshot, struct arena *arena);
