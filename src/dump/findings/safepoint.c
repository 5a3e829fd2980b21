#include "base/clock.h"
#include "dump/findings/finder.h"

enum {
    FIRST_PAUSE_US = 200,
    LONGEST_PAUSE_US = 8000,
};

bool awaits_safepoint(struct search *search)
{
    const struct safepoint *safepoint = &search->dump->safepoint;
    uint64_t pause_us = FIRST_PAUSE_US;
    for (unsigned i = 0; i < search->looks && pause_us < LONGEST_PAUSE_US; i++)
        pause_us += pause_us / 2;
    search->look.pause_ns = pause_us * NS_PER_US;
    search->look.wanted = search->look.at_safepoint =
        safepoint->phase != SAFEPOINT_NONE && safepoint->may_pass;
    return search->look.wanted;
}

void find_safepoint(struct search *search)
{
    const struct safepoint *safepoint = &search->dump->safepoint;
    if (awaits_safepoint(search) || safepoint->phase == SAFEPOINT_NONE)
        return;
    /* An exit runs at a safepoint, and has said all that there is to say. */
    VEC_EACH(&search->dump->findings, finding)
        if (finding->kind == FINDING_EXIT && finding->threads[0] == safepoint->vm_thread)
            return;
    bool names_vm_thread =
        safepoint->phase == SAFEPOINT_INSIDE && safepoint->vm_thread != NO_THREAD;
    add_finding(search->dump, FINDING_SAFEPOINT,
                names_vm_thread ? &safepoint->vm_thread : safepoint->late.items,
                names_vm_thread ? 1 : safepoint->late.count)
        ->unconfirmed = !safepoint->lasted;
}
