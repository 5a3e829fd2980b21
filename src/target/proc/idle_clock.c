#include "target/proc/idle_clock.h"

#include <fcntl.h>
#include <sched.h>

#include "base/clock.h"

enum {
    SCHED_HEAD = 512, /* the two lines are the file's first */
    UNREADABLE = 1,
};

/* "NAME : MILLISECONDS.NNNNNN", as nanoseconds. 0 if it is absent. */
static uint64_t time_in(const char *text, const char *name)
{
    const char *line = strstr(text, name);
    const char *colon = line ? strchr(line, ':') : NULL;
    char *point;
    uint64_t ms = colon ? strtoull(colon + 1, &point, 10) : 0;
    return colon && *point == '.' ? ms * NS_PER_MS + strtoull(point + 1, NULL, 10) : 0;
}

/* A CPU that jpns was kept from may belong to threads that never give it up. */
static uint64_t visit(int cpu)
{
    cpu_set_t allowed, only;
    char text[SCHED_HEAD];
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 || !CPU_ISSET((size_t)cpu, &allowed) ||
        sched_setaffinity(0, sizeof only, &only) < 0)
        return UNREADABLE;
    /* This brings the thread's own time up to date. */
    clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t now = procfs_read(AT_FDCWD, "/proc/thread-self/sched", text, sizeof text)
                       ? time_in(text, "\nse.exec_start")
                       : 0;
    sched_setaffinity(0, sizeof allowed, &allowed);
    return now ? now : UNREADABLE;
}

bool idle_time_read(struct idle_clock *clock, int tasks, pid_t tid, const struct procfs_stat *stat,
                    struct idle_time *time)
{
    if (stat->state == 'R' || stat->processor < 0 || stat->processor >= CPU_SETSIZE)
        return false;
    while (clock->cpus.count <= (size_t)stat->processor)
        VEC_PUSH(&clock->cpus, 0);
    uint64_t *now = &clock->cpus.items[stat->processor];
    if (!*now)
        *now = visit(stat->processor);
    char text[SCHED_HEAD];
    if (*now == UNREADABLE || !procfs_read_entry(tasks, tid, "sched", text, sizeof text))
        return false;
    /* The kernel clears it when it moves a thread to another CPU. */
    uint64_t last_run = time_in(text, "\nse.exec_start");
    *time = (struct idle_time){*now > last_run ? (*now - last_run) / NS_PER_MS : 0,
                               time_in(text, "\nse.sum_exec_runtime")};
    return last_run != 0;
}

void idle_clock_free(struct idle_clock *clock)
{
    VEC_FREE(&clock->cpus);
}
