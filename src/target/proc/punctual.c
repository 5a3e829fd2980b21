#include "target/proc/punctual.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/proc/procfs.h"

/* Less than any that the scheduler gives by default, and more than a sample's work. */
#define SLICE_NS (400 * NS_PER_US)
#define LOOK_INTERVAL_NS (20 * NS_PER_MS)
#define AVOID_FOR_NS (5 * NS_PER_SECOND)
#define BAR_FOR_NS (100 * NS_PER_MS)

void punctual_ask_for_short_slices(void)
{
    struct { /* sched_attr, which few C libraries declare */
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void punctual_avoid_thread(struct avoided_cpu *avoided, int tasks, pid_t tid)
{
    uint64_t now = monotonic_ns();
    if (now < avoided->next_look_ns)
        return;
    avoided->next_look_ns = now + LOOK_INTERVAL_NS;
    struct procfs_stat stat;
    if (procfs_read_stat(tasks, tid, &stat) && stat.processor == sched_getcpu()) {
        avoided->number = stat.processor;
        avoided->until_ns = now + AVOID_FOR_NS;
    }
}

void punctual_sleep_until(struct avoided_cpu *avoided, uint64_t time_ns)
{
    if (time_ns < avoided->until_ns && sched_getcpu() == avoided->number)
        avoided->barred_until_ns = time_ns + BAR_FOR_NS;
    cpu_set_t allowed;
    bool avoids = time_ns < avoided->barred_until_ns &&
                  sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > 1;
    if (avoids) {
        cpu_set_t others = allowed;
        CPU_CLR((size_t)avoided->number, &others);
        sched_setaffinity(0, sizeof others, &others);
    }
    struct timespec time = timespec_from_ns(time_ns);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
    /* While it holds a thread, it should have any CPU that is free. */
    if (avoids)
        sched_setaffinity(0, sizeof allowed, &allowed);
}
