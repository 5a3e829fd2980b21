#include "base/clock.h"
#include "dump/findings/finder.h"

enum {
    PAUSE_STEP_US = 500
};

void find_gc_blocked(struct search *search)
{
    const struct gc_lockout *lockout = &search->dump->gc_lockout;
    if (!lockout->holders.count)
        return;
    if (lockout->may_pass) {
        search->look.wanted = search->look.at_gc_lockout = true;
        search->look.pause_ns = NS_PER_US * PAUSE_STEP_US * (search->looks + 1);
        return;
    }
    struct finding *finding = add_finding(search->dump, FINDING_GC_BLOCKED, lockout->holders.items,
                                          lockout->holders.count);
    finding->unconfirmed = !lockout->lasted;
    /* A thread that computes, as in compressing a large array, will come out by itself. */
    finding->is_problem = lockout->lasted && lockout->holder_sleeps;
}
