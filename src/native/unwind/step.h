/* How a step from a native frame to its caller ended. */
#pragma once

enum native_step {
    NATIVE_STEPPED,
    NATIVE_STEPPED_BY_GUESS, /* a validated scan found the caller */
    NATIVE_STEPPED_SIGNAL,   /* through a signal frame: sp may now be on another stack */
    NATIVE_ROOT,             /* this is the thread's first frame */
    NATIVE_RETURNS_NOWHERE,  /* the tables promise a caller, but its address is zero */
    NATIVE_NO_UNWIND_DATA,
    NATIVE_UNKNOWN_REGISTER,
    NATIVE_STACK_NOT_COPIED,
};
