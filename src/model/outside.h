/* Waits below Java: for native locks, and for what lies outside the JVM. NULL is unknown. */
#pragma once

#include <sys/types.h>

#include "model/locks.h"

enum io_action {
    IO_OTHER,
    IO_READ,
    IO_WRITE,
    IO_CONNECT,
    IO_ACCEPT,
    IO_SELECT, /* for any of several descriptors; a socket is given if it is the only one */
};

/* A process that the JVM waits for. */
struct other_process {
    pid_t pid;           /* as jpns sees it; in a core, as the JVM did */
    const char *command; /* cut short if it is long */
    char state;          /* the kernel's letter, or 0 */
    bool is_child;       /* of the process that waits for it */
    bool has_threads;    /* more than one, of which `wait` is that of one that cannot write */
    uint64_t idle_ms;    /* it has been in this state at least so long */
    const struct outside_wait *wait;
};

struct outside_wait {
    enum wait_kind kind; /* one of those below Java, or WAIT_JOIN for pthread_join */
    enum io_action action;
    int descriptor; /* or -1 */
    bool uninterruptible;
    bool has_no_timeout; /* which is certain, and more than that none is known */
    uint64_t timeout_ms; /* as it was when the call began; 0 if there is none or it is unknown */
    const char *path;    /* of a file; or "pipe:[INODE]" */

    /* Sockets. An end is "192.0.2.5:5432", "[2001:db8::1]:80" or a path. */
    const char *local, *peer;
    bool queues_known;
    uint64_t unread, unsent; /* bytes; what the peer has not acknowledged counts as unsent */

    /* Pipes */
    uint64_t inode;
    bool ends_in_jvm; /* the JVM has the other end, and no other process was seen to */
    bool never_read;  /* no more was ever written than the pipe holds */

    /* The child, the other end of a pipe, or the holder of a file lock. */
    const struct other_process *process;
    bool has_alternatives; /* others besides that one might end the wait */
    bool started_it;       /* the waiting thread started that process */

    /* Mutexes, and pthread_join */
    uint64_t address;
    pid_t owner_nid;        /* or 0 */
    const char *mutex_name; /* the VM's own have one */
};

static inline bool is_stopped(const struct other_process *process)
{
    return process->state == 'T' || process->state == 't';
}

/* Follows the processes that wait for each other to the last of them. NULL if there is none. */
static inline const struct other_process *last_process(const struct outside_wait *wait)
{
    const struct other_process *process = wait->process;
    while (process && process->wait && process->wait->process)
        process = process->wait->process;
    return process;
}
