#include "target/proc/thread_probe.h"

#include "base/cleanup.h"
#include "target/proc/procfs.h"

static bool read_file(const struct thread_probe *probe, int *file, const char *name, char *line,
                      size_t size)
{
    if (*file < 0)
        *file = procfs_open_entry(probe->tasks, probe->tid, name);
    return procfs_reread(*file, line, size);
}

void probe_close(struct thread_probe *probe)
{
    cleanup_close(&probe->schedstat);
    cleanup_close(&probe->syscall);
    probe->schedstat = probe->syscall = -1;
}

static bool read_coarse_progress(const struct thread_probe *probe, struct thread_progress *progress)
{
    struct procfs_status status;
    struct procfs_stat stat;
    if (!procfs_read_thread_status(probe->tasks, probe->tid, &status) ||
        !procfs_read_stat(probe->tasks, probe->tid, &stat))
        return false;
    *progress = (struct thread_progress){stat.cpu_ns, status.switches, .coarse = true};
    return true;
}

bool probe_progress(struct thread_probe *probe, struct thread_progress *progress)
{
    char line[80];
    if (!read_file(probe, &probe->schedstat, "schedstat", line, sizeof line))
        return errno != ESRCH && read_coarse_progress(probe, progress);
    const char *last = strrchr(line, ' ');
    *progress = (struct thread_progress){
        .cpu_ns = strtoull(line, NULL, 10),
        .run_count = last ? strtoull(last, NULL, 10) : 0,
    };
    return progress->run_count || read_coarse_progress(probe, progress);
}

/* The line is "running", "-1 SP PC", or "NUMBER ARGUMENTS... SP PC". */
enum thread_position parse_position(const char *line, uint64_t *sp, uint64_t *pc)
{
    if (line[0] == 'r')
        return POSITION_RUNNING;
    const char *last = strrchr(line, ' ');
    const char *before = last ? memrchr(line, ' ', (size_t)(last - line)) : NULL;
    if (!before) {
        errno = EPROTO;
        return POSITION_HIDDEN;
    }
    *sp = strtoull(before, NULL, 16);
    *pc = strtoull(last, NULL, 16);
    if (!*sp && !*pc) /* a zombie */
        return POSITION_GONE;
    return line[0] == '-' ? POSITION_HALTED : POSITION_IN_SYSTEM_CALL;
}

static void parse_call(char *line, struct system_call *call)
{
    call->number = *line == 'r' ? -1 : (int)strtol(line, &line, 10);
    for (size_t i = 0; i < CALL_ARGUMENTS && call->number >= 0; i++)
        call->arguments[i] = strtoull(line, &line, 16);
}

enum thread_position probe_position(struct thread_probe *probe, uint64_t *sp, uint64_t *pc)
{
    char line[256];
    if (read_file(probe, &probe->syscall, "syscall", line, sizeof line)) {
        parse_call(line, &probe->call);
        return parse_position(line, sp, pc);
    }
    /* The files of a thread that is exiting pass to root. */
    int cause = errno;
    struct procfs_stat stat;
    if (procfs_read_stat(probe->tasks, probe->tid, &stat) ? stat.exiting
                                                          : errno == ENOENT || errno == ESRCH)
        return POSITION_GONE;
    errno = cause;
    return POSITION_HIDDEN;
}
