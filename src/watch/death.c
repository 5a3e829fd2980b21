#include "watch/death.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "dump/crash/signal.h"
#include "hotspot/vm.h"
#include "target/live/live.h"
#include "target/proc/open_in_root.h"
#include "target/proc/procfs.h"
#include "vitals/numbers.h"

/* PIDFD_GET_INFO of <linux/pidfd.h>, which older headers lack. */
struct process_info {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t exit_status;
};

#define GET_PROCESS_INFO _IOWR(0xff, 11, struct process_info)

enum {
    INFO_EXIT = 1 << 3,
    EXIT_STATUS_FIELD = 52, /* of /proc/PID/stat */
    TEARDOWN_SECONDS = 30,  /* the kernel takes its time over a large heap */
    ERROR_FILE_LIMIT = 4 << 20,
    VMSTAT_LIMIT = 64 << 10,
};

static void add_place(struct death_clues *clues, int thread, const char *pattern, pid_t own_pid)
{
    AUTO_TEXT struct text path = {0};
    text_add(&path, *pattern == '/' ? "/" : "./");
    for (const char *at = pattern; *at; at++) {
        bool is_escape = at[0] == '%' && (at[1] == 'p' || at[1] == '%');
        at += is_escape;
        if (is_escape && *at == 'p')
            text_add_decimal(&path, own_pid);
        else
            text_add_char(&path, *at);
    }
    char *slash = strrchr(text_string(&path), '/');
    *slash = '\0';
    AUTO_CLOSE int start =
        openat(thread, *pattern == '/' ? "root" : "cwd", O_PATH | O_DIRECTORY | O_CLOEXEC);
    int folder = resolve_in_root(start, path.data);
    if (folder >= 0)
        VEC_PUSH(&clues->places, {folder, alloc_string(slash + 1)});
}

static void find_places(struct death_clues *clues, struct vm *vm)
{
    pid_t tid;
    struct procfs_status status;
    AUTO_CLOSE int thread = procfs_open_living_thread(clues->process, clues->pid, &tid);
    if (!procfs_read_status(clues->process, "status", &status))
        return;
    clues->owner = status.uid[1];
    pid_t own_pid = status.innermost_id ? status.innermost_id : clues->pid;
    char chosen[PATH_MAX];
    uint64_t address;
    const struct flag *flag = vm ? flags_find(&vm->flags, "ErrorFile") : NULL;
    if (flag && target_read(vm->target, flag->address, &address, sizeof address) &&
        target_read_string(vm->target, address, chosen, sizeof chosen))
        add_place(clues, thread, chosen, own_pid);
    add_place(clues, thread, "hs_err_pid%p.log", own_pid);
    add_place(clues, thread, "/tmp/hs_err_pid%p.log", own_pid);
}

void death_clues_open(struct death_clues *clues, const struct inspection *inspection)
{
    struct target *target = inspection->target;
    *clues = (struct death_clues){
        .pid = target->pid,
        .pidfd = (int)syscall(SYS_pidfd_open, target->pid, 0),
        .process = fcntl(live_directory(target), F_DUPFD_CLOEXEC, 0),
        .since = time(NULL),
    };
    find_places(clues, inspection->vm);
    death_clues_note(clues);
    clues->oom_kills[0] = clues->oom_kills[1];
}

/* It counts those for a cgroup's limit too, and outlasts that cgroup. */
static struct figure count_oom_kills(void)
{
    AUTO_TEXT struct text counters = {0};
    procfs_read_all(AT_FDCWD, "/proc/vmstat", &counters, VMSTAT_LIMIT);
    return number_after(text_string(&counters), "\noom_kill ");
}

void death_clues_note(struct death_clues *clues)
{
    clues->oom_kills[0] = clues->oom_kills[1];
    clues->oom_kills[1] = count_oom_kills();
}

void death_clues_close(struct death_clues *clues)
{
    cleanup_close(&clues->pidfd);
    cleanup_close(&clues->process);
    VEC_EACH(&clues->places, place) {
        close(place->folder);
        free(place->name);
    }
    VEC_FREE(&clues->places);
}

/* Gives whether that has settled the matter. */
static bool ask_proc(const struct death_clues *clues, struct death *death)
{
    char line[2048];
    struct procfs_stat stat;
    if (procfs_read(clues->process, "stat", line, sizeof line) && procfs_parse_stat(line, &stat)) {
        death->replaced_program = !stat.exiting;
        const char *field = strrchr(line, ')');
        for (int i = 2; field && i < EXIT_STATUS_FIELD; i++)
            field = strchr(field + 1, ' ');
        death->status = field ? (int)strtol(field, NULL, 10) : 0;
        /* The field is also 0 for whoever may not see it, or before it is set. */
        death->status_known = stat.exiting && field && (death->status || stat.state == 'Z');
    }
    return death->status_known || death->replaced_program;
}

/* /proc has it until the parent has fetched it, and from Linux 6.15 the pidfd after that. */
static void read_status(const struct death_clues *clues, struct death *death)
{
    if (ask_proc(clues, death) || clues->pidfd < 0)
        return;
    poll(&(struct pollfd){clues->pidfd, POLLIN, 0}, 1, TEARDOWN_SECONDS * 1000);
    if (ask_proc(clues, death))
        return;
    struct process_info info = {.mask = INFO_EXIT};
    death->status_known =
        ioctl(clues->pidfd, GET_PROCESS_INFO, &info) == 0 && (info.mask & INFO_EXIT);
    death->status = info.exit_status;
}

/* An earlier JVM may have left one of the same name, as each is pid 1 in its container. */
static void read_error_file(const struct death_clues *clues, struct text *text)
{
    VEC_EACH(&clues->places, place) {
        struct stat status;
        AUTO_CLOSE int file = open_in_root(place->folder, place->name);
        if (file < 0 || fstat(file, &status) != 0 || status.st_uid != clues->owner ||
            status.st_mtime < clues->since)
            continue;
        size_t size = status.st_size < ERROR_FILE_LIMIT ? (size_t)status.st_size : ERROR_FILE_LIMIT;
        ssize_t count = read(file, text_reserve(text, size), size);
        if (count > 0) {
            text->length = (size_t)count;
            return;
        }
    }
}

static bool was_ended_by(const struct death *death, int signal)
{
    return death->status_known && WIFSIGNALED(death->status) && WTERMSIG(death->status) == signal;
}

void death_examine(const struct death_clues *clues, struct death *death)
{
    *death = (struct death){0};
    read_status(clues, death);
    if (death->replaced_program || (death->status_known && !death->status))
        return;
    read_error_file(clues, &death->error_file);
    death->short_of_memory = (!death->status_known || was_ended_by(death, SIGKILL)) &&
                             !death->error_file.length && clues->oom_kills[0].known &&
                             count_oom_kills().value > clues->oom_kills[0].value;
}

static const char *fatal_signal(const struct death *death)
{
    return death->status_known && WIFSIGNALED(death->status)
               ? crash_signal_name(WTERMSIG(death->status))
               : NULL;
}

bool death_is_crash(const struct death *death)
{
    return death->error_file.length || fatal_signal(death);
}

void text_add_death(struct text *text, const struct death *death)
{
    text_add(text, death_is_crash(death) ? "Crash: the JVM " : "Death: the JVM ");
    if (death->replaced_program)
        text_add(text, "was replaced by another program in its process");
    else if (!death->status_known)
        text_add(text, "ended, and its exit status is unknown");
    else if (!WIFSIGNALED(death->status))
        text_printf(text, "exited with status %d", WEXITSTATUS(death->status));
    else if (fatal_signal(death))
        text_printf(text, "ended with %s", fatal_signal(death));
    else if (was_ended_by(death, SIGKILL))
        text_add(text, "was killed by SIGKILL");
    else
        text_printf(text, "was killed by signal %d", WTERMSIG(death->status));
    if (death->error_file.length)
        text_add(text, ", after a fatal error that hs_err.log reports");
    if (death->short_of_memory)
        text_add(text,
                 ", probably for want of memory: the kernel's OOM killer struck at that time");
}
