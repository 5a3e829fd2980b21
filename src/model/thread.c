#include "model/thread.h"

#include "base/alloc.h"

const char *java_state_name(enum java_state state)
{
    static const char *const names[] = {NULL,      "NEW",           "RUNNABLE",  "BLOCKED",
                                        "WAITING", "TIMED_WAITING", "TERMINATED"};
    return names[state];
}

const char *vm_state_name(enum vm_state state)
{
    static const char *const names[THREAD_STATE_COUNT] = {
        NULL,
        "_thread_uninitialized",
        "_thread_new",
        "_thread_new_trans",
        "_thread_in_native",
        "_thread_in_native_trans",
        "_thread_in_vm",
        "_thread_in_vm_trans",
        "_thread_in_Java",
        "_thread_in_Java_trans",
        "_thread_blocked",
        "_thread_blocked_trans",
    };
    return names[state];
}

enum java_state java_state_of(uint32_t status)
{
    /* In the order that Thread.getState tests them. */
    static const struct {
        uint32_t bit;
        enum java_state state;
    } states[] = {{STATUS_RUNNABLE, STATE_RUNNABLE},     {STATUS_BLOCKED, STATE_BLOCKED},
                  {STATUS_UNTIMED, STATE_WAITING},       {STATUS_TIMED, STATE_TIMED_WAITING},
                  {STATUS_TERMINATED, STATE_TERMINATED}, {STATUS_ALIVE, STATE_RUNNABLE}};
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (status & states[i].bit)
            return states[i].state;
    return STATE_NEW;
}
