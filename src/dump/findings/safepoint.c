#include "base/clock.h"
#include "dump/findings/finder.h"

enum {
    FIRST_PAUSE_US = 200,
    LONGEST_PAUSE_US = 8000,
};

void find_safepoint(struct search *search)
{
    const struct safepoint *safepoint = &search->dump->safepoint;
    if (safepoint->phase == SAFEPOINT_NONE)
        return;
    if (safepoint->may_pass) {
        uint64_t pause_us = FIRST_PAUSE_US;
        for (unsigned i = 0; i < search->looks && pause_us < LONGEST_PAUSE_US; i++)
            pause_us += pause_us / 2;
        search->look.wanted = search->look.at_safepoint = true;
        search->look.pause_ns = pause_us * NS_PER_US;
        return;
    }
    bool names_vm_thread =
        safepoint->phase == SAFEPOINT_INSIDE && safepoint->vm_thread != NO_THREAD;
    add_finding(search->dump, FINDING_SAFEPOINT,
                names_vm_thread ? &safepoint->vm_thread : safepoint->late.items,
                names_vm_thread ? 1 : safepoint->late.count)
        ->unconfirmed = !safepoint->lasted;
}
