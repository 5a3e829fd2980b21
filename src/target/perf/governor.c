#include "target/perf/governor.h"

#include <sys/param.h>

#include "base/random.h"

enum {
    ALLOWED_PERCENT = 1 /* of one core */
};

#define CREDIT_NS (10 * NS_PER_MS)
#define SLOT_NS (10 * NS_PER_MS)

/*
 * Slots of time are sampled or not by chance, and less often as the debt grows. To sample until the
 * credit ran out would give a program's slow phases as many hits as its fast ones.
 */
void governor_update(struct governor *governor, uint64_t now_ns, uint64_t cost_ns)
{
    uint64_t earned_ns = (now_ns - governor->checked_ns) * ALLOWED_PERCENT / 100;
    governor->debt_ns += cost_ns;
    governor->debt_ns -= MIN(governor->debt_ns, earned_ns);
    governor->checked_ns = now_ns;
    if (now_ns >= governor->slot_end_ns) {
        governor->slot_end_ns = now_ns + SLOT_NS;
        governor->paused =
            governor->debt_ns > random_between(&governor->random, CREDIT_NS / 3, CREDIT_NS);
    }
    governor->paused |= governor->debt_ns > CREDIT_NS;
}
