#include <sys/ioctl.h>

#include "target/live/process.h"

/* NS_GET_PID_IN_PIDNS of <linux/nsfs.h>, since Linux 6.11. */
#define TRANSLATE_PID _IOR(0xb7, 0x8, int)

/* Gives 0 for a thread that has gone. */
static pid_t innermost_id(const struct live_process *process, pid_t tid)
{
    int translated = ioctl(process->pid_namespace, TRANSLATE_PID, (unsigned long)tid);
    if (translated > 0)
        return translated;
    /* Reading status costs as much as a capture, so it is done once for each thread. */
    const struct target_thread *known =
        process->threads.count ? bsearch(&tid, process->threads.items, process->threads.count,
                                         sizeof *known, compare_pids)
                               : NULL;
    if (known)
        return known->nid;
    struct procfs_status status;
    return procfs_read_thread_status(process->tasks, tid, &status) ? status.innermost_id : 0;
}

bool live_list_threads(struct target *target, target_thread_list *threads, struct error *error)
{
    struct live_process *process = live_process_of(target);
    pid_list tids = {0};
    bool listed = procfs_list_ids(process->tasks, ".", &tids) ||
                  fail_errno(error, "cannot list the threads of process %d", target->pid);
    threads->count = 0;
    VEC_EACH(&tids, tid) {
        pid_t nid = process->nested ? innermost_id(process, *tid) : *tid;
        if (nid)
            VEC_PUSH(threads, {*tid, nid});
    }
    VEC_FREE(&tids);
    if (process->nested) {
        process->threads.count = 0;
        VEC_EACH(threads, thread)
            VEC_PUSH(&process->threads, *thread);
    }
    if (!live_is_alive(target))
        return fail(error, ERROR_ENDED, "process %d has exited or replaced its program",
                    target->pid);
    return listed;
}

bool live_thread_name(struct target *target, pid_t tid, char *name, size_t size)
{
    if (!procfs_read_entry(live_process_of(target)->tasks, tid, "comm", name, size))
        return false;
    size_t length = strlen(name);
    if (length && name[length - 1] == '\n')
        name[length - 1] = '\0';
    return true;
}
