#include "dump/outside/processes.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "target/ipc/file_locks.h"
#include "target/proc/thread_probe.h"

enum {
    COMMAND_LIMIT = 160,
    THREADS_SEARCHED = 512,
    CHILDREN_SEARCHED = 16,
    CHAIN_LIMIT = 6,
    DESCRIPTION_LIMIT = 2000,
    LOCK_TABLE_LIMIT = 16 << 20,
    /* What a pipe holds, and less than the page that a reader must take before a writer goes on. */
    UNREAD_PIPE_BYTES = 65536 + 4095,
};

/* The processes between the JVM and the one that is being read. */
struct chain {
    struct surroundings *around;
    pid_t pids[CHAIN_LIMIT];
    size_t count;
    uint64_t written; /* by all of them but the JVM, and by the children that they have reaped */
};

static void follow(struct chain chain, const struct caller *caller, struct call_wait *found);

static const char *read_command(int directory, const char *name, struct arena *arena)
{
    char line[COMMAND_LIMIT + 2];
    AUTO_CLOSE int file = openat(directory, "cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, line, sizeof line);
    bool is_cut = length == sizeof line;
    while (length > 0 && !line[length - 1])
        length--;
    if (length <= 0)
        return arena_printf(arena, "%s", name);
    for (ssize_t i = 0; i < length; i++)
        line[i] = (char)(line[i] ? line[i] : ' ');
    return arena_printf(arena, "%.*s%s", is_cut ? COMMAND_LIMIT : (int)length, line,
                        is_cut ? "..." : "");
}

/* More than any pipe holds, if it is unknown. */
static uint64_t bytes_written(int directory)
{
    char text[512];
    const char *line =
        procfs_read(directory, "io", text, sizeof text) ? strstr(text, "wchar:") : NULL;
    return line ? strtoull(line + strlen("wchar:"), NULL, 10) : UINT32_MAX;
}

static void list_children(struct surroundings *around, pid_t parent, pid_list *children)
{
    if (!around->family.count) {
        AUTO_CLOSE int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        pid_list pids = {0};
        struct procfs_stat stat;
        procfs_list_ids(proc, ".", &pids);
        VEC_EACH(&pids, pid)
            if (procfs_read_stat(proc, *pid, &stat))
                VEC_PUSH(&around->family, {*pid, stat.parent});
        VEC_FREE(&pids);
    }
    VEC_EACH(&around->family, row)
        if (row->parent == parent)
            VEC_PUSH(children, row->pid);
}

static bool is_child_with_id(pid_t pid, pid_t parent, pid_t id)
{
    AUTO_CLOSE int directory = procfs_open_process(pid);
    struct procfs_status status;
    struct procfs_stat stat;
    char line[1024];
    return procfs_read(directory, "stat", line, sizeof line) && procfs_parse_stat(line, &stat) &&
           stat.parent == parent && procfs_read_status(directory, "status", &status) &&
           status.innermost_id == id;
}

/* Where the kernel does not say, it is the time since an earlier look saw the thread just so. */
static uint64_t idle_ms_of(struct surroundings *around, struct thread_probe *probe,
                           const struct procfs_stat *stat)
{
    struct rest {
        struct thread_progress progress;
        uint64_t since_ns;
    } now = {.since_ns = monotonic_ns()}, *before = map_get(&around->rests, (uint64_t)probe->tid);
    struct idle_time idle;
    if (idle_time_read(&around->clock, probe->tasks, probe->tid, stat, &idle))
        return idle.ms;
    if (stat->state == 'R' || !probe_progress(probe, &now.progress))
        return 0;
    if (before && progress_equal(&before->progress, &now.progress))
        return (now.since_ns - before->since_ns) / NS_PER_MS;
    now.since_ns = monotonic_ns();
    map_put(&around->rests, (uint64_t)probe->tid, arena_copy(around->arena, &now, sizeof now));
    return 0;
}

/* Of a process with several threads, the one that matters is one that cannot get rid of its output.
 */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by CHAIN_LIMIT */
static void read_threads(struct chain chain, int directory, struct other_process *process)
{
    struct surroundings *around = chain.around;
    AUTO_CLOSE int tasks = openat(directory, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    pid_list tids = {0};
    procfs_list_ids(tasks, ".", &tids);
    process->has_threads = tids.count > 1;
    for (size_t i = 0; i < tids.count && i < THREADS_SEARCHED && !process->wait; i++) {
        struct caller caller = {around, process->pid, tids.items[i], directory, NULL};
        struct thread_probe probe = probe_for(tasks, caller.tid);
        struct call_wait found = {.wait.descriptor = -1};
        struct procfs_stat stat;
        uint64_t sp, pc;
        bool in_call = probe_position(&probe, &sp, &pc) == POSITION_IN_SYSTEM_CALL;
        probe_close(&probe);
        if (!procfs_read_stat(tasks, caller.tid, &stat))
            continue;
        if (stat.state == 'R')
            process->state = 'R';
        in_call &= !is_stopped(process) &&
                   (!process->has_threads ||
                    cpu_call_kind(around->target->cpu, probe.call.number) == CALL_WRITE);
        bool waits = in_call && read_call(&caller, &probe.call, &found);
        if (waits || !i)
            process->idle_ms = idle_ms_of(around, &probe, &stat);
        probe_close(&probe);
        if (waits) {
            follow(chain, &caller, &found);
            process->wait = arena_copy(around->arena, &found.wait, sizeof found.wait);
        }
    }
    VEC_FREE(&tids);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by CHAIN_LIMIT */
static struct other_process *describe(struct chain chain, pid_t pid, bool follows)
{
    struct surroundings *around = chain.around;
    /* What lies further depends on the way there, so only the JVM's neighbours are kept. */
    bool is_kept = follows && chain.count == 1;
    struct other_process *process = is_kept ? map_get(&around->processes, (uint64_t)pid) : NULL;
    if (process)
        return process;
    process = ARENA_NEW(around->arena, struct other_process);
    process->pid = pid;
    AUTO_CLOSE int directory = procfs_open_process(pid);
    struct procfs_stat stat;
    char line[1024];
    if (!procfs_read(directory, "stat", line, sizeof line) || !procfs_parse_stat(line, &stat))
        return process;
    process->command = read_command(directory, stat.name, around->arena);
    process->is_child = stat.parent == chain.pids[chain.count - 1];
    /* Only the main thread may have ended. */
    process->state = (char)(stat.state == 'Z' && stat.threads > 1 ? 0 : stat.state);
    for (size_t i = 0; i < chain.count; i++)
        follows &= chain.pids[i] != pid;
    if (follows && chain.count < CHAIN_LIMIT && around->described++ < DESCRIPTION_LIMIT) {
        chain.pids[chain.count++] = pid;
        chain.written += bytes_written(directory);
        read_threads(chain, directory, process);
    }
    if (is_kept)
        map_put(&around->processes, (uint64_t)pid, process);
    return process;
}

static bool is_dead_end(const struct other_process *process)
{
    return is_stopped(process) || (process->wait && process->wait->ends_in_jvm);
}

/* A shell waits for any child. In a pipeline, the one to name is the one that holds up the rest. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by CHAIN_LIMIT */
static void follow_to_child(struct chain chain, const struct caller *caller,
                            struct call_wait *found)
{
    struct outside_wait *wait = &found->wait;
    pid_list children = {0};
    if (found->child > 0 && is_child_with_id(found->child, caller->pid, found->child))
        VEC_PUSH(&children, found->child);
    else
        list_children(chain.around, caller->pid, &children);
    wait->has_alternatives = found->child < 0 && children.count > CHILDREN_SEARCHED;
    size_t described = 0;
    bool all_wait = true;
    VEC_EACH(&children, child) {
        if ((found->child > 0 && !is_child_with_id(*child, caller->pid, found->child)) ||
            described++ >= CHILDREN_SEARCHED)
            continue;
        const struct other_process *process = describe(chain, *child, !found->listening);
        all_wait &= is_dead_end(process) || (process->wait && process->wait->kind == WAIT_PIPE);
        if (!wait->process || is_dead_end(process))
            wait->process = process;
    }
    wait->has_alternatives |= described > 1 && !all_wait;
    VEC_FREE(&children);
}

/* How many of them are on the chain of waits that begins with this process. */
static size_t holders_from(const struct other_process *process, const struct pipe_holders *holders)
{
    size_t count = 0;
    for (; process; process = process->wait ? process->wait->process : NULL)
        for (size_t i = 0; i < holders->count; i++)
            count += holders->others[i] == process->pid;
    return count;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by CHAIN_LIMIT */
static void follow_pipe(struct chain chain, const struct caller *caller, struct call_wait *found)
{
    struct outside_wait *wait = &found->wait;
    bool writes = wait->action == IO_WRITE;
    struct pipe_holders holders = pipe_other_end(&chain.around->pipes, &found->file, writes,
                                                 caller->pid, chain.around->target->pid);
    wait->ends_in_jvm = holders.has_home && !holders.count;
    wait->never_read = writes && (chain.count == 1 ? bytes_written(caller->directory)
                                                   : chain.written) <= UNREAD_PIPE_BYTES;
    /* A shell shares its pipes with the command that it waits for, and the two count as one. */
    size_t most = 0;
    for (size_t i = 0; i < holders.count; i++) {
        const struct other_process *process = describe(chain, holders.others[i], true);
        size_t covered = holders_from(process, &holders);
        wait->process = covered > most ? process : wait->process;
        most = covered > most ? covered : most;
    }
    wait->has_alternatives =
        holders.has_more || most < holders.count || (holders.has_home && holders.count);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by CHAIN_LIMIT */
static void follow(struct chain chain, const struct caller *caller, struct call_wait *found)
{
    struct text *locks = &chain.around->file_locks;
    if (found->wait.kind == WAIT_PROCESS) {
        follow_to_child(chain, caller, found);
    } else if (found->wait.kind == WAIT_PIPE) {
        follow_pipe(chain, caller, found);
    } else if (found->wait.kind == WAIT_FILE_LOCK && found->wait.path) {
        if (!locks->length)
            procfs_read_all(AT_FDCWD, "/proc/locks", locks, LOCK_TABLE_LIMIT);
        pid_t holder = file_lock_holder(text_string(locks), caller->pid, found->file.inode);
        found->wait.process = holder ? describe(chain, holder, true) : NULL;
    }
}

static bool has_started(const struct caller *caller, pid_t child)
{
    char path[48], list[4096];
    snprintf(path, sizeof path, "task/%d/children", caller->tid);
    if (!procfs_read(caller->directory, path, list, sizeof list))
        return false;
    char *next = list;
    for (long pid; (pid = strtol(next, &next, 10));)
        if (pid == child)
            return true;
    return false;
}

void find_far_end(const struct caller *caller, struct call_wait *found)
{
    struct outside_wait *wait = &found->wait;
    if (caller->directory < 0 && found->child > 0)
        wait->process = arena_copy(caller->around->arena,
                                   &(struct other_process){.pid = found->child, .is_child = true},
                                   sizeof *wait->process);
    if (caller->directory < 0 || (found->listening && wait->kind != WAIT_PROCESS))
        return;
    follow((struct chain){caller->around, {caller->pid}, 1, 0}, caller, found);
    wait->started_it = wait->process && has_started(caller, wait->process->pid);
}
