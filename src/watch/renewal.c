#include "watch/renewal.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/proc/procfs.h"

#define SETTLING_NS (3 * NS_PER_SECOND)
#define SHORTEST_GAP_NS (10 * NS_PER_SECOND)
#define CLOCK_STEP_NS NS_PER_SECOND

enum {
    GAP_PER_COST = 200,
    /* Memory may grow by this part, and by so much at least. */
    GROWTH_DIVISOR = 4,
    LEAST_GROWTH = 2 << 20,
};

static uint64_t clock_offset_ns(void)
{
    return clock_ns(CLOCK_REALTIME) - monotonic_ns();
}

void renewal_begin(struct renewal *renewal, uint64_t cost_ns)
{
    uint64_t now = monotonic_ns();
    *renewal =
        (struct renewal){now + SETTLING_NS, now + MAX(SHORTEST_GAP_NS, GAP_PER_COST * cost_ns),
                         .clock_offset_ns = clock_offset_ns()};
}

void give_memory_back(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

/* The process's own pages, without those of files. */
static uint64_t private_bytes(void)
{
    char line[256], *rest = line;
    uint64_t pages[3] = {0}; /* all, resident, shared */
    if (procfs_read(AT_FDCWD, "/proc/self/statm", line, sizeof line))
        for (size_t i = 0; i < COUNT_OF(pages); i++)
            pages[i] = strtoull(rest, &rest, 10);
    return (pages[1] - pages[2]) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static bool has_outgrown(uint64_t settled_bytes)
{
    uint64_t limit = settled_bytes + MAX(settled_bytes / GROWTH_DIVISOR, (uint64_t)LEAST_GROWTH);
    if (private_bytes() <= limit)
        return false;
    give_memory_back();
    return private_bytes() > limit;
}

bool renewal_is_due(struct renewal *renewal, bool is_broken)
{
    uint64_t now = monotonic_ns();
    if (!renewal->settled_bytes && now >= renewal->settled_ns) {
        give_memory_back();
        renewal->settled_bytes = private_bytes();
    }
    uint64_t step_ns = (uint64_t)llabs((int64_t)(clock_offset_ns() - renewal->clock_offset_ns));
    return now >= renewal->earliest_ns &&
           (is_broken || step_ns > CLOCK_STEP_NS || has_outgrown(renewal->settled_bytes));
}
