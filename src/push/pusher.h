/* Sends profiles to Pyroscope's ingest API. Only pusher_finish ever waits for the server. */
#pragma once

#include "model/profile.h"
#include "push/labels.h"

struct pusher;

/*
 * Call it once, before any thread or child is started: it wipes the secrets from `url` and from the
 * environment. A wrong URL, label or secret gives ERROR_USAGE.
 */
struct pusher *pusher_open(char *url, struct user_labels labels, struct error *error);

/* All below accept a NULL pusher, and then do nothing. */

/* Starts the thread that sends. Each process that was forked before this has a queue of its own. */
bool pusher_start(struct pusher *pusher, struct error *error);

/* Reads a JVM's labels, while it still runs. Forget them after its last profile. */
void pusher_meet_jvm(struct pusher *pusher, pid_t pid);
void pusher_forget_jvm(struct pusher *pusher, pid_t pid);

/* Queues what the profile has of each JVM that was met. */
void pusher_add(struct pusher *pusher, const struct profile *profile);

/* Tells the user of failures. It is cheap enough for every turn of a loop. */
void pusher_report(struct pusher *pusher);

/* Ends as sender_finish does, and prints the counts. Gives false if any profile was dropped. */
bool pusher_finish(struct pusher *pusher, int interrupt, bool in_a_hurry);
void pusher_free(struct pusher *pusher);
