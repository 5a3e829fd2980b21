#include "vitals/process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "target/proc/procfs.h"
#include "vitals/numbers.h"

enum {
    CPU_LIMIT = 8192,
    MILLI = 1000,
};

/* Since Linux 6.2 the folder's size is the count. */
static struct figure count_descriptors(int process)
{
    struct stat status;
    if (fstatat(process, "fd", &status, 0) == 0 && status.st_size > 0)
        return figure_if(true, (uint64_t)status.st_size);
    pid_list numbers = {0};
    bool listed = procfs_list_ids(process, "fd", &numbers);
    size_t count = numbers.count + (fstatat(process, "fd/0", &status, AT_SYMLINK_NOFOLLOW) == 0);
    VEC_FREE(&numbers);
    return figure_if(listed, count);
}

static struct figure allowed_millicpus(pid_t pid, struct figure quota)
{
    cpu_set_t cpus[CPU_LIMIT / CPU_SETSIZE];
    if (sched_getaffinity(pid, sizeof cpus, cpus) < 0)
        return quota;
    uint64_t all = MILLI * (uint64_t)CPU_COUNT_S(sizeof cpus, cpus);
    return quota.known && quota.value < all ? quota : figure_if(true, all);
}

void read_process_vitals(int process, pid_t pid, struct vitals *vitals)
{
    char text[4096];
    struct procfs_stat stat;
    AUTO_CLOSE int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (procfs_read_stat(proc, pid, &stat)) {
        uint64_t now_ns = clock_ns(CLOCK_BOOTTIME);
        vitals->uptime_ns = figure_if(now_ns >= stat.started_ns, now_ns - stat.started_ns);
        vitals->threads = figure_if(true, (uint64_t)stat.threads);
        vitals->cpu_ns = figure_if(true, stat.cpu_ns);
        vitals->stopped_by = stat.state == 'T'          ? STOPPED_BY_SIGNAL
                             : stat.state == 't'        ? STOPPED_BY_DEBUGGER
                             : vitals->cgroup.is_frozen ? STOPPED_BY_FREEZER
                                                        : NOT_STOPPED;
    }
    if (procfs_read(process, "statm", text, sizeof text)) {
        vitals->resident = number_after(text, " ");
        vitals->resident.value *= (uint64_t)sysconf(_SC_PAGESIZE);
    }
    if (procfs_read(process, "limits", text, sizeof text))
        vitals->descriptors.limit = number_after(text, "Max open files");
    vitals->descriptors.used = count_descriptors(process);
    vitals->millicpus = allowed_millicpus(pid, vitals->cgroup.quota_millicpus);
}
