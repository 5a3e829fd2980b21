#include "target/live/live.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>

#include "base/cleanup.h"
#include "target/live/process.h"
#include "target/live/tracer.h"
#include "target/proc/diagnosis.h"
#include "target/proc/maps.h"
#include "target/proc/permission.h"

/* jpns's own ELF header, from the linker. A live 64-bit process runs on the same kind of CPU. */
extern const Elf64_Ehdr __ehdr_start; // NOLINT(bugprone-reserved-identifier,cert-dcl*)

static void close_process(struct target *target)
{
    struct live_process *process = live_process_of(target);
    live_thaw(target);
    tracer_free(process->tracer);
    live_end_all_polls(process);
    snapshot_free(&process->scratch);
    const int descriptors[] = {process->directory, process->tasks,       process->root,
                               process->memory,    process->range_query, process->pid_namespace};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        cleanup_close(&descriptors[i]);
    intern_free(&process->paths);
    free(process->root_path);
    VEC_FREE(&process->ranges);
    VEC_FREE(&process->threads);
    free(process);
}

static const struct target_operations operations = {
    .read = live_read,
    .read_many = live_read_many,
    .refresh_mappings = live_refresh_mappings,
    .list_threads = live_list_threads,
    .thread_name = live_thread_name,
    .capture = live_capture,
    .open_mapped_file = live_open_mapped_file,
    .open_file = live_open_file,
    .close = close_process,
};

static bool fail_missing(pid_t pid, struct error *error)
{
    if (pid > 0 && getpgid(pid) >= 0)
        return fail(error, ERROR_PERMISSION,
                    "process %d is another user's, and /proc hides it (hidepid): "
                    "run jpns as that user or as root",
                    pid);
    return fail(error, ERROR_NOT_FOUND,
                "there is no process %d; run jpns without arguments to list the JVMs in sight",
                pid);
}

/* For a kernel whose status files do not tell. gVisor gives every thread another link. */
static bool is_in_other_namespace(int directory)
{
    char own[64];
    char own_thread[64];
    char other[64];
    AUTO_FREE char *path = alloc_printf("/proc/self/task/%d/ns/pid", getpid());
    return procfs_read_link(AT_FDCWD, "/proc/self/ns/pid", own, sizeof own) &&
           procfs_read_link(AT_FDCWD, path, own_thread, sizeof own_thread) &&
           procfs_read_link(directory, "ns/pid", other, sizeof other) &&
           strcmp(own, own_thread) == 0 && strcmp(own, other) != 0;
}

static bool find_process(struct live_process *process, pid_t id, struct error *error)
{
    AUTO_CLOSE int given = procfs_open_process(id);
    struct procfs_status status;
    if (given < 0 && errno != ENOENT && errno != EPERM && errno != EACCES)
        return fail_errno(error, "cannot open /proc/%d", id);
    if (given < 0 || !procfs_read_status(given, "status", &status))
        return fail_missing(id, error);
    process->target.pid = status.process;
    process->nested = status.innermost_id ? status.nested : is_in_other_namespace(given);
    process->directory =
        status.process == id ? take_descriptor(&given) : procfs_open_process(status.process);
    process->tasks = openat(process->directory, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return process->tasks >= 0 || fail_missing(id, error);
}

static bool fail_without_memory(const struct live_process *process, struct error *error)
{
    pid_t pid = process->target.pid;
    struct procfs_stat stat;
    if (!procfs_read_stat(process->tasks, pid, &stat))
        return fail_missing(pid, error);
    explain_no_memory(pid, &stat, error);
    return false;
}

/* The kernel's note of the program headers' size tells the word size, readable program or not. */
static bool is_32_bit(int thread)
{
    uint32_t words[128];
    AUTO_CLOSE int file = openat(thread, "auxv", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, words, sizeof words);
    for (ssize_t i = 0; (i + 2) * 4 <= length; i += 2)
        if (words[i] == AT_PHENT)
            return words[i + 1] == sizeof(Elf32_Phdr);
    return false;
}

static void open_surroundings(struct live_process *process, int thread)
{
    char root[PATH_MAX];
    procfs_read_link(thread, "root", root, sizeof root);
    process->root_path = alloc_string(strcmp(root, "/") == 0 ? "" : root);
    process->root = openat(thread, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (process->nested)
        process->pid_namespace = openat(thread, "ns/pid", O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int maps = openat(thread, "maps", O_RDONLY | O_CLOEXEC);
    if (maps_can_query(maps))
        process->range_query = take_descriptor(&maps);
}

static bool open_process(struct live_process *process, struct error *error)
{
    struct target *target = &process->target;
    AUTO_CLOSE int thread =
        procfs_open_living_thread(process->directory, target->pid, &process->reader);
    if (thread < 0)
        return fail_without_memory(process, error);
    process->memory = openat(thread, "mem", O_RDONLY | O_CLOEXEC);
    if (process->memory < 0) {
        if (errno == EACCES || errno == EPERM)
            return explain_no_permission(thread, target->pid, error);
        if (errno == ESRCH || errno == ENOENT)
            return fail_without_memory(process, error);
        return fail_errno(error, "cannot open the memory of process %d", target->pid);
    }
    open_surroundings(process, thread);
    if (!live_refresh_mappings(target, error))
        return false;
    if (is_32_bit(thread)) {
        explain_32_bit(target, error);
        return false;
    }
    return true;
}

int live_directory(struct target *target)
{
    return live_process_of(target)->directory;
}

int live_tasks(struct target *target)
{
    return live_process_of(target)->tasks;
}

struct target *live_open(pid_t pid, struct error *error)
{
    struct live_process *process = NEW(struct live_process);
    process->target = (struct target){
        .operations = &operations,
        .cpu = cpu_for_machine(__ehdr_start.e_machine),
        .live = true,
    };
    process->directory = process->tasks = process->root = process->memory = -1;
    process->range_query = process->pid_namespace = -1;
    if (!process->target.cpu)
        fail(error, ERROR_UNSUPPORTED, "jpns does not know this CPU (ELF machine %d)",
             __ehdr_start.e_machine);
    else if (procfs_is_usable(error) && find_process(process, pid, error) &&
             open_process(process, error))
        return &process->target;
    target_close(&process->target);
    return NULL;
}
