/* What a process's descriptors stand for. Nothing is opened, and no file system is waited for. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum file_type {
    FILE_OTHER,
    FILE_SOCKET,
    FILE_PIPE,
    FILE_EVENTS, /* an eventfd, inotify and their kind */
};

struct open_file {
    enum file_type type;
    uint64_t device, inode; /* the device is 0 for sockets, and for pipes without a name */
    char path[PATH_MAX];
};

/* `task` is the directory of a process or a thread in /proc. */
bool descriptor_read(int task, int descriptor, struct open_file *file);
bool descriptor_allows(int task, int descriptor, bool writing);

/* The one socket that an epoll descriptor watches, or -1. */
int epoll_only_socket(int task, int descriptor);
