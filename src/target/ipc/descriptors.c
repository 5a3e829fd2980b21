#include "target/ipc/descriptors.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "target/proc/procfs.h"

enum {
    /* The kernel locks an epoll while it lists it, which must not hold a large server up. */
    SMALL_TABLE = 1024,
    WATCHED_LIMIT = 4,
};

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool descriptor_read(int task, int descriptor, struct open_file *file)
{
    char link[32];
    struct statx cached;
    snprintf(link, sizeof link, "fd/%d", descriptor);
    file->type = FILE_OTHER;
    file->device = file->inode = 0;
    if (!procfs_read_link(task, link, file->path, sizeof file->path))
        return false;
    if (has_prefix(file->path, "socket:[") || has_prefix(file->path, "pipe:[")) {
        file->type = *file->path == 's' ? FILE_SOCKET : FILE_PIPE;
        file->inode = strtoull(file->path + strcspn(file->path, "[") + 1, NULL, 10);
    } else if (*file->path != '/') {
        file->type = FILE_EVENTS;
    } else if (statx(task, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &cached) == 0) {
        file->type = S_ISFIFO(cached.stx_mode) ? FILE_PIPE : FILE_OTHER;
        file->device = makedev(cached.stx_dev_major, cached.stx_dev_minor);
        file->inode = cached.stx_ino;
    }
    return true;
}

/* The link's own mode tells how the file was opened. */
bool descriptor_allows(int task, int descriptor, bool writing)
{
    char link[32];
    struct stat status;
    snprintf(link, sizeof link, "fd/%d", descriptor);
    return fstatat(task, link, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_mode & (writing ? S_IWUSR : S_IRUSR);
}

int epoll_only_socket(int task, int descriptor)
{
    char path[32], text[2048];
    const char *size =
        procfs_read(task, "status", text, sizeof text) ? strstr(text, "\nFDSize:") : NULL;
    snprintf(path, sizeof path, "fdinfo/%d", descriptor);
    if (!size || strtol(size + strlen("\nFDSize:"), NULL, 10) > SMALL_TABLE ||
        !procfs_read(task, path, text, sizeof text))
        return -1;
    int found = -1, count = 0;
    for (const char *at = text; (at = strstr(at, "\ntfd:")); at++) {
        struct open_file file;
        int watched = (int)strtol(at + strlen("\ntfd:"), NULL, 10);
        if (++count > WATCHED_LIMIT || !descriptor_read(task, watched, &file) ||
            (file.type == FILE_SOCKET && found >= 0))
            return -1;
        found = file.type == FILE_SOCKET ? watched : found;
    }
    return found;
}
