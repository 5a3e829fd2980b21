/* Signals that are blocked and then read in turn, so that they never cut work short. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct signal_queue {
    int descriptor;
    sigset_t queued;
    sigset_t original_mask;
};

struct wakening {
    int signal;         /* or 0 */
    bool from_terminal; /* the kernel sent it, to the whole foreground group */
    bool input_ready;
};

/* Queues the signals that ask a program to end: SIGINT, SIGTERM and, but for nohup, SIGHUP. */
bool signal_queue_open(struct signal_queue *queue, struct error *error);
void signal_queue_add(struct signal_queue *queue, int number);

/* Waits for a signal, for `input` unless that is -1, or until a time on the monotonic clock. */
struct wakening signal_queue_wait(const struct signal_queue *queue, int input,
                                  uint64_t deadline_ns);
