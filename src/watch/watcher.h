/* Stays beside one JVM, and writes its incidents. The caller does the waiting, between steps. */
#pragma once

#include "stack/inspection.h"
#include "watch/options.h"

struct watcher;

/* Takes the inspection over, whether or not it succeeds. Borrows the options. */
struct watcher *watcher_start(struct inspection *inspection, const struct watch_options *options,
                              struct error *error);
void watcher_free(struct watcher *watcher);

/* The JVM's main class or jar, raw; or "". */
const char *watcher_program(const struct watcher *watcher);

/* When watcher_step next has work, on the monotonic clock. */
uint64_t watcher_deadline(const struct watcher *watcher);
/* It becomes readable when the JVM ends. It may be -1. */
int watcher_descriptor(const struct watcher *watcher);
/* False once the JVM has ended, and that is recorded. */
bool watcher_step(struct watcher *watcher);

/* Writes an incident now. */
void watcher_record(struct watcher *watcher);

/* Queues the samples that are not pushed yet. The steps do so too, once a period. */
void watcher_push(struct watcher *watcher);

/* After the last step: whether --exec commands still run. They are killed at the deadline. */
bool watcher_awaits_commands(struct watcher *watcher, uint64_t deadline_ns);
