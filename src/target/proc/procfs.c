#include "target/proc/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/clock.h"

enum {
    TASK_EXITING = 0x4,
    TASK_KERNEL_THREAD = 0x200000,
    STATUS_LIMIT = 1 << 20, /* a process can be in 65,536 groups */
    LISTING_BYTES = 1 << 20,
    LISTING_ATTEMPTS = 3,
};

int procfs_open_process(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", pid);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int procfs_open_entry(int directory, pid_t id, const char *name)
{
    /* A dump does this twice for every thread, where snprintf would show. */
    char path[64];
    char *slash = path + 16;
    char *start = slash;
    for (unsigned rest = (unsigned)id; rest || start == slash; rest /= 10)
        *--start = (char)('0' + rest % 10);
    *slash = '/';
    if (!memccpy(slash + 1, name, '\0', sizeof path - 17)) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return openat(directory, start, O_RDONLY | O_CLOEXEC);
}

bool procfs_reread(int descriptor, char *buffer, size_t size)
{
    ssize_t length = descriptor < 0 ? -1 : pread(descriptor, buffer, size - 1, 0);
    buffer[length < 0 ? 0 : length] = '\0';
    return length >= 0;
}

bool procfs_read(int directory, const char *path, char *buffer, size_t size)
{
    AUTO_CLOSE int file = openat(directory, path, O_RDONLY | O_CLOEXEC);
    return procfs_reread(file, buffer, size);
}

bool procfs_read_entry(int directory, pid_t id, const char *name, char *buffer, size_t size)
{
    AUTO_CLOSE int file = procfs_open_entry(directory, id, name);
    return procfs_reread(file, buffer, size);
}

bool procfs_read_link(int directory, const char *path, char *buffer, size_t size)
{
    ssize_t length = readlinkat(directory, path, buffer, size - 1);
    buffer[length < 0 ? 0 : length] = '\0';
    return length >= 0;
}

bool procfs_read_all(int directory, const char *path, struct text *text, size_t limit)
{
    enum {
        CHUNK = 4096
    };
    AUTO_CLOSE int file = openat(directory, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    while (text->length < limit) {
        ssize_t length = read(file, text_reserve(text, CHUNK), CHUNK);
        if (length <= 0)
            return length == 0;
        text->length += (size_t)length;
    }
    return true;
}

int compare_pids(const void *left, const void *right)
{
    pid_t a = *(const pid_t *)left;
    pid_t b = *(const pid_t *)right;
    return (a > b) - (a < b);
}

/* Gives the number of calls that returned entries, or -1. */
static int append_ids(int directory, char *buffer, pid_list *ids)
{
    for (int calls = 0;; calls++) {
        long length = syscall(SYS_getdents64, directory, buffer, LISTING_BYTES);
        if (length <= 0)
            return length < 0 ? -1 : calls;
        for (long offset = 0; offset < length;) {
            const struct dirent64 *entry = (const void *)(buffer + offset);
            if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
                VEC_PUSH(ids, (pid_t)strtol(entry->d_name, NULL, 10));
            offset += entry->d_reclen;
        }
    }
}

static void sort_distinct(pid_list *ids)
{
    if (ids->count < 2)
        return;
    qsort(ids->items, ids->count, sizeof *ids->items, compare_pids);
    size_t kept = 1;
    for (size_t i = 1; i < ids->count; i++)
        if (ids->items[i] != ids->items[kept - 1])
            ids->items[kept++] = ids->items[i];
    ids->count = kept;
}

bool procfs_list_ids(int directory, const char *path, pid_list *ids)
{
    ids->count = 0;
    AUTO_CLOSE int listing = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing < 0)
        return false;
    AUTO_FREE char *buffer = alloc_bytes(LISTING_BYTES);
    /* The kernel breaks off at a thread that exits, and resumes by a count that may skip others. */
    for (int attempt = 0; attempt < LISTING_ATTEMPTS; attempt++) {
        int calls = append_ids(listing, buffer, ids);
        if (calls < 0)
            return false;
        if (calls <= 1 || lseek(listing, 0, SEEK_SET) < 0)
            break;
    }
    sort_distinct(ids);
    return true;
}

bool procfs_parse_stat(const char *line, struct procfs_stat *stat)
{
    /* Fields are numbered as in proc(5). */
    enum {
        PARENT = 4,
        FLAGS = 9,
        USER_TIME = 14,
        SYSTEM_TIME = 15,
        THREADS = 20,
        START_TIME = 22,
        PROCESSOR = 39
    };
    const char *open = strchr(line, '(');
    const char *close = strrchr(line, ')');
    if (!open || !close || close < open || close[1] != ' ' || !close[2])
        return false;
    uint64_t field[PROCESSOR + 1];
    const char *cursor = close + 3;
    for (int i = PARENT; i <= PROCESSOR; i++) {
        char *end;
        field[i] = strtoull(cursor, &end, 10);
        if (end == cursor && i <= THREADS)
            return false;
        cursor = end;
    }
    uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    *stat = (struct procfs_stat){
        .state = close[2],
        .parent = (pid_t)field[PARENT],
        .kernel_thread = field[FLAGS] & TASK_KERNEL_THREAD,
        .exiting = (field[FLAGS] & TASK_EXITING) || close[2] == 'Z' || close[2] == 'X',
        .cpu_ns = (field[USER_TIME] + field[SYSTEM_TIME]) * tick_ns,
        .threads = (long)field[THREADS],
        .started_ns = field[START_TIME] * tick_ns,
        .processor = (int)field[PROCESSOR],
    };
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(close - open - 1), open + 1);
    return true;
}

bool procfs_read_stat(int directory, pid_t id, struct procfs_stat *stat)
{
    char line[1024];
    return procfs_read_entry(directory, id, "stat", line, sizeof line) &&
           procfs_parse_stat(line, stat);
}

/* Gives how many numbers follow the key on its line. */
static size_t status_numbers(const char *text, const char *key, int base, uint64_t *numbers,
                             size_t limit)
{
    const char *cursor = strstr(text, key);
    if (!cursor)
        return 0;
    cursor += strlen(key);
    size_t count = 0;
    for (char *end; count < limit && *cursor == '\t'; cursor = end)
        numbers[count++] = strtoull(cursor, &end, base);
    return count;
}

static uint64_t status_number(const char *text, const char *key, int base)
{
    uint64_t number = 0;
    status_numbers(text, key, base, &number, 1);
    return number;
}

bool procfs_parse_status(const char *text, struct procfs_status *status)
{
    uint64_t uid[3];
    uint64_t gid[3];
    uint64_t ids[33]; /* PID namespaces nest 32 deep */
    if (status_numbers(text, "\nUid:", 10, uid, 3) != 3 ||
        status_numbers(text, "\nGid:", 10, gid, 3) != 3)
        return false;
    size_t depth = status_numbers(text, "\nNSpid:", 10, ids, COUNT_OF(ids));
    *status = (struct procfs_status){
        .process = (pid_t)status_number(text, "\nTgid:", 10),
        .tracer = (pid_t)status_number(text, "\nTracerPid:", 10),
        .innermost_id = depth ? (pid_t)ids[depth - 1] : 0,
        .nested = depth > 1,
        .uid = {(uid_t)uid[0], (uid_t)uid[1], (uid_t)uid[2]},
        .gid = {(gid_t)gid[0], (gid_t)gid[1], (gid_t)gid[2]},
        .permitted = status_number(text, "\nCapPrm:", 16),
        .effective = status_number(text, "\nCapEff:", 16),
        .seccomp = status_number(text, "\nSeccomp:", 10) != 0,
        .switches = status_number(text, "\nvoluntary_ctxt_switches:", 10) +
                    status_number(text, "\nnonvoluntary_ctxt_switches:", 10),
    };
    return true;
}

bool procfs_read_status(int directory, const char *path, struct procfs_status *status)
{
    AUTO_TEXT struct text text = {0};
    return procfs_read_all(directory, path, &text, STATUS_LIMIT) &&
           procfs_parse_status(text_string(&text), status);
}

bool procfs_read_thread_status(int tasks, pid_t tid, struct procfs_status *status)
{
    char path[32];
    snprintf(path, sizeof path, "%d/status", tid);
    return procfs_read_status(tasks, path, status);
}

static bool has_memory(int directory)
{
    char sizes[8];
    return procfs_read(directory, "statm", sizes, sizeof sizes) && sizes[0] > '0';
}

int procfs_open_living_thread(int process, pid_t pid, pid_t *tid)
{
    *tid = pid;
    if (has_memory(process))
        return fcntl(process, F_DUPFD_CLOEXEC, 0);
    pid_list tids = {0};
    procfs_list_ids(process, "task", &tids);
    int found = -1;
    for (size_t i = 0; i < tids.count && found < 0; i++) {
        *tid = tids.items[i];
        AUTO_CLOSE int thread = procfs_open_process(*tid);
        if (thread >= 0 && has_memory(thread))
            found = take_descriptor(&thread);
    }
    VEC_FREE(&tids);
    if (found < 0)
        errno = ESRCH;
    return found;
}

bool procfs_is_usable(struct error *error)
{
    struct procfs_status self;
    if (procfs_read_status(AT_FDCWD, "/proc/self/status", &self) && !self.nested &&
        self.process == getpid())
        return true;
    return fail(error, ERROR_UNSUPPORTED,
                "/proc is missing or belongs to another PID namespace: mount this one's "
                "(mount -t proc proc /proc), or give nsenter both --pid and --mount");
}
