/* The kernel's threads joined with the JVM's. */
#pragma once

#include "model/thread.h"
#include "stack/inspection.h"

typedef VEC(struct thread) thread_list;

/* Replaces the list's contents, in order of tid. */
bool threads_list(struct inspection *inspection, thread_list *threads, struct error *error);

struct capture_request thread_capture_request(const struct inspection *inspection,
                                              const struct thread *thread);

/* Adds the thread's status and blocker, which could be another wait's if they were read later. */
void thread_watch_status(const struct inspection *inspection, const struct thread *thread,
                         struct capture_request *request);

/* Reads names and states, inside the heap's guard. `snapshot` may be NULL. `arena` gets the name.
 */
void thread_describe(struct inspection *inspection, struct thread *thread,
                     const struct snapshot *snapshot, struct arena *arena);

/* A selector is a tid, a 0x nid or a name glob. No selector at all matches every thread. */
bool thread_matches(const struct thread *thread, const char *const *selectors, size_t count);
