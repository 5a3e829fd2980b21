#include <linux/futex.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/notice.h"
#include "target/live/process.h"

/* NS_GET_PID_IN_PIDNS of <linux/nsfs.h>, since Linux 6.11. */
#define TRANSLATE_PID _IOR(0xb7, 0x8, int)

/*
 * Before Linux 4.1 only the thread itself knows its id. glibc keeps it just below the list of
 * robust mutexes, whose address it tells the kernel. Gives 0 with any other C library.
 */
static pid_t id_kept_by_glibc(struct target *target, pid_t tid)
{
    enum {
        GLIBC_FUTEX_OFFSET = -32
    };
    struct {
        pid_t id, unused;
        uint64_t previous;
        struct robust_list_head head;
    } kept;
    uint64_t head = 0;
    size_t size;
    bool read = syscall(SYS_get_robust_list, tid, &head, &size) == 0 && head &&
                target_read(target, head + sizeof kept.head - sizeof kept, &kept, sizeof kept);
    return read && kept.head.futex_offset == GLIBC_FUTEX_OFFSET && kept.id > 0 ? kept.id : 0;
}

/* Gives 0 if it is unknown, and -1 for a thread that has gone. */
static pid_t innermost_id(struct live_process *process, pid_t tid)
{
    int translated = ioctl(process->pid_namespace, TRANSLATE_PID, (unsigned long)tid);
    if (translated > 0)
        return translated;
    /* Reading status costs as much as a capture, so it is done once for each thread. */
    const struct target_thread *known =
        process->threads.count ? bsearch(&tid, process->threads.items, process->threads.count,
                                         sizeof *known, compare_pids)
                               : NULL;
    if (known && known->nid)
        return known->nid;
    struct procfs_status status;
    if (!procfs_read_thread_status(process->tasks, tid, &status))
        return -1;
    return status.innermost_id ? status.innermost_id : id_kept_by_glibc(&process->target, tid);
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
        if (nid >= 0)
            VEC_PUSH(threads, {*tid, nid});
    }
    VEC_FREE(&tids);
    if (process->nested) {
        if (!process->threads.count && threads->count && !threads->items->nid)
            notice("process %d is in a container, and this kernel's /proc has no NSpid: Java "
                   "threads are matched by their stacks, and one that is running lacks its Java "
                   "name and state. Run jpns inside the container",
                   target->pid);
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
