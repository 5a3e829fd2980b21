/* Safepoints, which no table describes. All of this works on a libjvm without symbols, or fails. */
#pragma once

#include "hotspot/vm.h"

enum arrival {
    ARRIVAL_UNKNOWN,
    ARRIVAL_AWAITED,  /* also whenever there is no safepoint */
    ARRIVAL_PROMISED, /* older VMs: found inside the VM, and it has yet to report back */
    ARRIVAL_COUNTED,  /* the VM thread has found it safe, so a safepoint is under way */
};

enum arrival thread_arrival(struct vm *vm, uint64_t java_thread);

/* Whether it has been asked to stop, for a safepoint or a handshake. False if unknown. */
bool thread_poll_is_armed(struct vm *vm, uint64_t java_thread);

/* What only libjvm's symbols tell. */
struct safepoint_details {
    bool known;
    bool is_gathering; /* the VM thread still waits for threads */
    uint32_t counter;  /* differs between safepoints */
    uint64_t operation;
    pid_t vm_thread_nid;
};

struct safepoint_details safepoint_details(struct vm *vm);

/* The operation that the VM thread is executing, from its stack. NULL if none is found. */
const char *operation_on_stack(struct vm *vm, const struct snapshot *vm_thread);
