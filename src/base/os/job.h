/*
 * Work that an idle CPU may do ahead of time. Whatever no worker has taken up by the time that it
 * is needed, its owner does itself, so nothing depends on there being a worker.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Set the first three members of a zeroed one. It must stay in place once it has been offered. */
struct job {
    void (*run)(void *context, size_t piece); /* in any thread, and for several pieces at once */
    void *context;
    size_t pieces;

    size_t taken, done;
    bool offered;
    struct job *next;
};

/* Workers take up jobs in the order of their offers. Harmless twice. */
void job_offer(struct job *job);
/* Returns once every piece is done. The job need not have been offered. Harmless twice. */
void job_finish(struct job *job);
/* Drops the pieces that have not begun, and waits for the others. */
void job_cancel(struct job *job);

/* Starts a thread that takes no signals but its own faults. False, with errno, if it cannot. */
bool start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument);
