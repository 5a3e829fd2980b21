/* A bounded queue of requests, and the thread that sends and retries them. */
#pragma once

#include "push/destination.h"
#include "push/parts.h"

enum fate {
    FATE_SENT,
    FATE_REFUSED,
    FATE_CROWDED_OUT,
    FATE_GIVEN_UP,
    FATE_LEFT, /* in the queue at the end */
    FATE_COUNT
};

struct push_counts {
    uint64_t of[FATE_COUNT];
};

struct sender;

/* The destination must outlast the sender. */
struct sender *sender_start(const struct destination *destination, struct error *error);

/* Takes the part over, and never waits. A full queue drops its oldest requests. */
void sender_add(struct sender *sender, const char *url, struct profile_part part);

/* Tells the user, on the caller's thread, of failures that have begun or ended. */
struct push_counts sender_report(struct sender *sender);

/*
 * Sends what it can in a few seconds, or until `interrupt` is readable, and frees the sender.
 * `in_a_hurry` means no retries, and half a second at most, which nothing interrupts.
 */
struct push_counts sender_finish(struct sender *sender, int interrupt, bool in_a_hurry);
