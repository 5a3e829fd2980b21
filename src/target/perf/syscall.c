#include "target/perf/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/proc/procfs.h"

enum {
    /* Each event costs the kernel about 1.5 KB, and takes some 10 µs to open. */
    EVENT_LIMIT = 32768,
    CPU_LIMIT = 8192,
    STRICTEST_USABLE_PARANOIA = 2,
};

static long number_setting(const char *path, long otherwise)
{
    char value[32];
    return procfs_read(AT_FDCWD, path, value, sizeof value) ? strtol(value, NULL, 10) : otherwise;
}

int perf_event_open(struct perf_event_attr *attributes, pid_t tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_explain_refusal(int number, struct error *error)
{
    long paranoia = number_setting("/proc/sys/kernel/perf_event_paranoid", 0);
    if (number == EACCES && paranoia > STRICTEST_USABLE_PARANOIA)
        return fail(error, ERROR_PERMISSION,
                    "perf events are forbidden: kernel.perf_event_paranoid is %ld, and "
                    "must be 2 or less for all but root",
                    paranoia);
    if (number == EACCES || number == EPERM)
        return fail(error, ERROR_PERMISSION,
                    "perf events are forbidden: a container needs CAP_PERFMON, or a seccomp "
                    "profile that allows perf_event_open");
    if (number == ENOSYS || number == ENOENT || number == ENODEV)
        return fail(error, ERROR_UNSUPPORTED, "this kernel or sandbox has no perf events");
    if (number == ESRCH)
        return fail(error, ERROR_ENDED, "the thread has exited");
    errno = number;
    return fail_errno(error, "perf_event_open failed");
}

bool perf_check_rate(uint64_t period_ns, struct error *error)
{
    /* The kernel applies its limit tick by tick, so it bites well before the average reaches it. */
    long limit = number_setting("/proc/sys/kernel/perf_event_max_sample_rate", 0);
    if (limit > 0 && NS_PER_SECOND / period_ns > (uint64_t)limit / 2)
        return fail(error, ERROR_LIMIT,
                    "kernel.perf_event_max_sample_rate is %ld, which allows perf events a "
                    "--rate of %ld at most",
                    limit, limit / 2);
    return true;
}

void perf_online_cpus(cpu_list *cpus)
{
    char ranges[4096]; /* 0-3,8,10-11 */
    if (procfs_read(AT_FDCWD, "/sys/devices/system/cpu/online", ranges, sizeof ranges)) {
        char *cursor = ranges;
        do {
            long first = strtol(cursor, &cursor, 10);
            long last = *cursor == '-' ? strtol(cursor + 1, &cursor, 10) : first;
            for (long cpu = first; cpu >= 0 && cpu <= last && cpu < CPU_LIMIT; cpu++)
                VEC_PUSH(cpus, (int)cpu);
        } while (*cursor++ == ',');
    }
    for (int cpu = 0, count = cpus->count ? 0 : (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count;
         cpu++)
        VEC_PUSH(cpus, cpu);
}

size_t perf_descriptor_budget(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 0;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    /* Watched threads may take half, and libraries need some. */
    return limit.rlim_cur * 2 / 5 < EVENT_LIMIT ? limit.rlim_cur * 2 / 5 : EVENT_LIMIT;
}
