/* Reading and parsing the small files of /proc. A failure leaves its cause in errno. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

typedef VEC(pid_t) pid_list;

/* With another namespace's /proc, an id read there would make ptrace stop a stranger. */
bool procfs_is_usable(struct error *error);

/* /proc/PID as a directory descriptor, which never comes to mean a later process of that pid. */
int procfs_open_process(pid_t pid);
/* Opens "ID/NAME" below a directory, for reading. */
int procfs_open_entry(int directory, pid_t id, const char *name);

/* These read from the start, in one call, and add a NUL. */
bool procfs_reread(int descriptor, char *buffer, size_t size);
bool procfs_read(int directory, const char *path, char *buffer, size_t size);
bool procfs_read_entry(int directory, pid_t id, const char *name, char *buffer, size_t size);
bool procfs_read_link(int directory, const char *path, char *buffer, size_t size);
/* Appends a file of any length, up to about `limit` bytes. */
bool procfs_read_all(int directory, const char *path, struct text *text, size_t limit);

/* Replaces the list with a directory's numeric names, in rising order. */
bool procfs_list_ids(int directory, const char *path, pid_list *ids);

/* Orders pids, and structures that begin with one. */
int compare_pids(const void *left, const void *right);

struct procfs_stat {
    char name[64];
    char state;
    pid_t parent;
    bool kernel_thread;
    bool exiting;
    uint64_t cpu_ns; /* in whole clock ticks */
    long threads;
    uint64_t started_ns; /* on CLOCK_BOOTTIME */
    int processor;       /* where it last ran */
};

bool procfs_parse_stat(const char *line, struct procfs_stat *stat);
/* `directory` is /proc or a task directory. */
bool procfs_read_stat(int directory, pid_t id, struct procfs_stat *stat);

struct procfs_status {
    pid_t process;
    pid_t tracer;
    pid_t innermost_id; /* its id in its own PID namespace; 0 before Linux 4.1 */
    bool nested;        /* that namespace is not the one of /proc */
    uid_t uid[3];       /* real, effective, saved */
    gid_t gid[3];
    uint64_t permitted, effective; /* capabilities */
    bool seccomp;
    uint64_t switches; /* off the CPU, for any reason */
};

bool procfs_parse_status(const char *text, struct procfs_status *status);
bool procfs_read_status(int directory, const char *path, struct procfs_status *status);
bool procfs_read_thread_status(int tasks, pid_t tid, struct procfs_status *status);

/*
 * Once the main thread has ended, /proc/PID shows no memory, mappings or root, but /proc/TID of
 * any other thread does. Opens such a directory and says whose it is.
 */
int procfs_open_living_thread(int process, pid_t pid, pid_t *tid);
