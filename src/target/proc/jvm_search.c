#include "target/proc/jvm_search.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "target/proc/maps.h"

enum {
    GENERATION_LIMIT = 64,
    NAMED_THREAD_LIMIT = 256, /* the VM thread starts right after the collector's workers */
};

void runtime_marks_add(struct runtime_marks *marks, const struct mapping *mapping)
{
    const char *slash = strrchr(mapping->path, '/');
    if (!slash || !mapping->executable)
        return;
    const char *name = slash + 1;
    marks->libjvm |= strcmp(name, "libjvm.so") == 0;
    marks->openj9 |= strncmp(name, "libj9vm", strlen("libj9vm")) == 0;
    marks->launcher |= strcmp(name, "libjli.so") == 0 || strcmp(name, "java") == 0;
}

static void add_mark(const struct mapping *mapping, void *marks)
{
    runtime_marks_add(marks, mapping);
}

static bool has_vm_thread(int process)
{
    AUTO_CLOSE int tasks = openat(process, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    pid_list tids = {0};
    procfs_list_ids(tasks, ".", &tids);
    bool found = false;
    for (size_t i = 0; i < tids.count && i < NAMED_THREAD_LIMIT && !found; i++) {
        char name[32];
        found = procfs_read_entry(tasks, tids.items[i], "comm", name, sizeof name) &&
                strcmp(name, "VM Thread\n") == 0;
    }
    VEC_FREE(&tids);
    return found;
}

static bool is_jvm(pid_t pid, const struct procfs_stat *stat)
{
    if (stat->kernel_thread)
        return false;
    AUTO_CLOSE int process = procfs_open_process(pid);
    pid_t tid;
    AUTO_CLOSE int thread = process < 0 ? -1 : procfs_open_living_thread(process, pid, &tid);
    if (thread < 0)
        return false;
    struct runtime_marks marks = {0};
    if (maps_read_files_and_code(thread, add_mark, &marks))
        return marks.libjvm && !marks.openj9;
    return strcmp(stat->name, "java") == 0 || has_vm_thread(process);
}

bool process_is_jvm(pid_t pid)
{
    AUTO_CLOSE int procfs = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct procfs_stat stat;
    return procfs_read_stat(procfs, pid, &stat) && stat.threads > 1 && is_jvm(pid, &stat);
}

static void keep_jvms(pid_list *jvms)
{
    size_t kept = 0;
    VEC_EACH(jvms, pid)
        if (process_is_jvm(*pid))
            jvms->items[kept++] = *pid;
    jvms->count = kept;
}

/* Unsure if a process ends on the way, since its children then get another parent. */
static bool is_surely_stranger(int procfs, pid_t parent, pid_t ancestor, bool *descends)
{
    for (int generation = 0; generation < GENERATION_LIMIT && parent; generation++) {
        struct procfs_stat stat;
        *descends = parent == ancestor;
        if (*descends || !procfs_read_stat(procfs, parent, &stat))
            return false;
        parent = stat.parent;
    }
    return true;
}

void find_threaded_descendants(pid_t ancestor, pid_list *strangers, pid_list *found)
{
    AUTO_CLOSE int procfs = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    pid_list all = {0};
    procfs_list_ids(procfs, ".", &all);
    size_t kept = 0;
    size_t next = 0; /* both lists ascend */
    VEC_EACH(&all, pid) {
        while (next < strangers->count && strangers->items[next] < *pid)
            next++;
        struct procfs_stat stat;
        bool descends = false;
        if ((next < strangers->count && strangers->items[next] == *pid) ||
            (procfs_read_stat(procfs, *pid, &stat) &&
             is_surely_stranger(procfs, stat.parent, ancestor, &descends)))
            all.items[kept++] = *pid;
        else if (descends && stat.threads > 1)
            VEC_PUSH(found, *pid);
    }
    all.count = kept;
    VEC_FREE(strangers);
    *strangers = all;
}

void find_jvms(pid_list *jvms)
{
    procfs_list_ids(AT_FDCWD, "/proc", jvms);
    keep_jvms(jvms);
}

void find_descendant_jvms(pid_t ancestor, pid_list *jvms)
{
    pid_list strangers = {0};
    jvms->count = 0;
    find_threaded_descendants(ancestor, &strangers, jvms);
    keep_jvms(jvms);
    VEC_FREE(&strangers);
}
