#include "target/proc/open_in_root.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "target/proc/procfs.h"

enum {
    LINK_LIMIT = 40,
    DEPTH_LIMIT = 128,
};

/*
 * The kernel is given one name at a time and follows nothing, which needs no openat2. ".." goes
 * back to a directory that is still held, so moving a directory meanwhile opens no way out.
 */
struct resolution {
    int held[DEPTH_LIMIT]; /* the first is the root, which is the caller's */
    size_t depth;
    int links;
    char rest[PATH_MAX];
};

static bool refuse(int cause)
{
    errno = cause;
    return false;
}

static void ascend_to(struct resolution *resolution, size_t depth)
{
    while (resolution->depth > depth)
        cleanup_close(&resolution->held[resolution->depth--]);
}

static bool follow_link(struct resolution *resolution, int link)
{
    char path[PATH_MAX];
    if (++resolution->links > LINK_LIMIT)
        return refuse(ELOOP);
    if (!procfs_read_link(link, "", path, sizeof path))
        return false;
    size_t length = strlen(path);
    size_t rest_size = strlen(resolution->rest) + 1;
    if (length + rest_size > sizeof resolution->rest)
        return refuse(ENAMETOOLONG);
    memmove(resolution->rest + length, resolution->rest, rest_size);
    memcpy(resolution->rest, path, length);
    if (path[0] == '/')
        ascend_to(resolution, 0);
    return true;
}

static bool descend(struct resolution *resolution, const char *name)
{
    AUTO_CLOSE int next =
        openat(resolution->held[resolution->depth], name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (next < 0 || fstat(next, &status) < 0)
        return false;
    if (S_ISLNK(status.st_mode))
        return follow_link(resolution, next);
    if (resolution->depth + 1 == DEPTH_LIMIT)
        return refuse(ENAMETOOLONG);
    resolution->held[++resolution->depth] = take_descriptor(&next);
    return true;
}

static bool resolve_next_name(struct resolution *resolution)
{
    const char *start = resolution->rest + strspn(resolution->rest, "/");
    size_t length = strcspn(start, "/");
    char name[NAME_MAX + 1];
    if (length > NAME_MAX)
        return refuse(ENAMETOOLONG);
    memcpy(name, start, length);
    name[length] = '\0';
    memmove(resolution->rest, start + length, strlen(start + length) + 1);

    if (strcmp(name, "..") == 0)
        ascend_to(resolution, resolution->depth ? resolution->depth - 1 : 0);
    else if (length && strcmp(name, ".") != 0)
        return descend(resolution, name);
    return true;
}

int resolve_in_root(int root, const char *path)
{
    struct resolution resolution = {.held = {root}};
    bool going =
        memccpy(resolution.rest, path, '\0', sizeof resolution.rest) || refuse(ENAMETOOLONG);
    while (going && resolution.rest[0])
        going = resolve_next_name(&resolution);
    int found = going ? fcntl(resolution.held[resolution.depth], F_DUPFD_CLOEXEC, 0) : -1;
    ascend_to(&resolution, 0);
    return found;
}

/* Their files pass for regular ones, but reading can block or consume, as /proc/kmsg does. */
static bool is_kernel_interface(const struct statfs *system)
{
    return system->f_type == PROC_SUPER_MAGIC || system->f_type == SYSFS_MAGIC ||
           system->f_type == DEBUGFS_MAGIC || system->f_type == TRACEFS_MAGIC;
}

int reopen_regular(int handle)
{
    struct stat status;
    struct statfs system;
    if (handle < 0 || fstat(handle, &status) < 0 || fstatfs(handle, &system) < 0)
        return -1;
    if (!S_ISREG(status.st_mode) || is_kernel_interface(&system)) {
        errno = EINVAL;
        return -1;
    }
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
    /* Without O_NONBLOCK, a lease on the file would hold the call up. */
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int open_in_root(int root, const char *path)
{
    AUTO_CLOSE int handle = resolve_in_root(root, path);
    return reopen_regular(handle);
}
