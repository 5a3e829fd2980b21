/*
 * dump-floor PID: the least that any dump from outside must do. For each thread, it reads sp from
 * /proc and copies 8 KB of stack. It prints how many threads it copied.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* The line of a blocked thread ends in "SP PC". Gives NULL for one that runs. */
static void *read_sp(int tasks, const char *tid)
{
    char path[300];
    char line[256] = "";
    snprintf(path, sizeof path, "%s/syscall", tid);
    int file = openat(tasks, path, O_RDONLY);
    if (file < 0)
        return NULL;
    char *pc = read(file, line, sizeof line - 1) > 0 ? strrchr(line, ' ') : NULL;
    close(file);
    char *word = pc ? memrchr(line, ' ', (size_t)(pc - line)) : NULL;
    void *sp = NULL;
    return word && sscanf(word, "%p", &sp) == 1 ? sp : NULL;
}

int main(int argc, char **argv)
{
    static char stack[8192];
    char path[64];
    pid_t pid = argc == 2 ? (pid_t)strtol(argv[1], NULL, 10) : 0;
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *tasks = opendir(path);
    if (!tasks) {
        perror(path);
        return 1;
    }
    int copied = 0;
    for (struct dirent *entry; (entry = readdir(tasks));) {
        struct iovec ours = {stack, sizeof stack};
        struct iovec theirs = {read_sp(dirfd(tasks), entry->d_name), sizeof stack};
        copied += theirs.iov_base && process_vm_readv(pid, &ours, 1, &theirs, 1, 0) > 0;
    }
    closedir(tasks);
    printf("%d\n", copied);
    return 0;
}
