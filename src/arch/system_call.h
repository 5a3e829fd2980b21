/* The system calls in which a thread can wait for something that has a name. */
#pragma once

#include <stdint.h>

enum call_kind {
    CALL_OTHER,
    CALL_RESTART, /* of a timed call after a stop, with that call's arguments */
    CALL_FUTEX,
    /* These have a descriptor first. */
    CALL_READ,
    CALL_WRITE,
    CALL_RECEIVE,
    CALL_SEND,
    CALL_CONNECT,
    CALL_ACCEPT,
    CALL_EPOLL,
    CALL_FCNTL,
    CALL_FLOCK,
    CALL_ON_DESCRIPTOR,
    /* And these have not. */
    CALL_ON_PATH,
    CALL_AT_PATH, /* a directory, and then a path */
    CALL_POLL,
    CALL_PPOLL,
    CALL_WAIT4,
    CALL_WAITID,
};

enum {
    CALL_ARGUMENTS = 6
};

struct system_call {
    int number; /* or -1 */
    uint64_t arguments[CALL_ARGUMENTS];
};
