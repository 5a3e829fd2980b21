/* What the tables do not say about locks, safepoints and the JVM's own thread dumps. */
#pragma once

#include "vmstructs/layout.h"

struct safepoint_layout {
    struct vm_field thread_state; /* of a JavaThread: its ThreadSafepointState */
    struct vm_field state_thread; /* points back, which proves the rest */
    struct vm_field arrived;      /* 0 until the VM thread has counted the thread in */
    struct vm_field called_back;
    struct vm_field poll_word; /* of a JavaThread; absent where all threads share one page */
    uint64_t poll_armed_bit;
};

struct safepoint_layout vm_safepoint_layout(const struct vm_layout *layout);

/* Of an unmounted virtual thread's ObjectWaiter. */
struct vm_field vm_waiter_monitor(void);

enum hidden_class_suffix {
    SUFFIX_IDENTITY_HASH,
    SUFFIX_KLASS_ADDRESS,
    SUFFIX_IN_NAME, /* after a plus sign */
};

struct thread_dump_style {
    bool has_times;
    bool decimal_nid;
    bool spaced_cycles; /* a blank line after each member of a deadlock */
    enum hidden_class_suffix suffix;
};

/* Accepts NULL. */
struct thread_dump_style vm_thread_dump_style(const struct vm_layout *layout);
