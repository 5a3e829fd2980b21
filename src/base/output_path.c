#include "base/output_path.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/cleanup.h"

enum {
    LINK_LIMIT = 40
};

struct path_walk {
    int directory;
    char rest[PATH_MAX];
    int links;
};

static bool fail_with(struct error *error, int cause)
{
    return fail(error, error_code_of(cause), "%s", strerror(cause));
}

static bool enter(struct path_walk *walk, const char *name, int flags, struct error *error)
{
    int inner = openat(walk->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);
    if (inner < 0)
        return fail_with(error, errno);
    cleanup_close(&walk->directory);
    walk->directory = inner;
    return true;
}

/* Leaves the slash that follows the name, if there is one. */
static bool take_name(struct path_walk *walk, char name[NAME_MAX + 1], struct error *error)
{
    const char *start = walk->rest + strspn(walk->rest, "/");
    size_t length = strcspn(start, "/");
    if (length == 0 || length > NAME_MAX)
        return fail_with(error, length ? ENAMETOOLONG : EISDIR);
    memcpy(name, start, length);
    name[length] = '\0';
    memmove(walk->rest, start + length, strlen(start + length) + 1);
    return true;
}

static bool follow(struct path_walk *walk, int link, struct error *error)
{
    char destination[PATH_MAX];
    ssize_t length = readlinkat(link, "", destination, sizeof destination);
    if (length <= 0)
        return fail_with(error, errno);
    size_t rest_size = strlen(walk->rest) + 1;
    if (++walk->links > LINK_LIMIT)
        return fail_with(error, ELOOP);
    if ((size_t)length + rest_size > sizeof walk->rest)
        return fail_with(error, ENAMETOOLONG);
    memmove(walk->rest + length, walk->rest, rest_size);
    memcpy(walk->rest, destination, (size_t)length);
    return destination[0] != '/' || enter(walk, "/", 0, error);
}

static bool in_proc(int descriptor)
{
    struct statfs filesystem;
    return fstatfs(descriptor, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

static bool walk_path(struct path_walk *walk, struct resolved_path *resolved, struct error *error)
{
    while (take_name(walk, resolved->name, error)) {
        AUTO_CLOSE int entry =
            openat(walk->directory, resolved->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        struct stat status;
        bool is_link = entry >= 0 && fstat(entry, &status) == 0 && S_ISLNK(status.st_mode);
        /* The text of a link in /proc is no path: only the kernel can follow it. */
        resolved->kernel_link = is_link && in_proc(entry);
        if (is_link && !resolved->kernel_link) {
            if (status.st_uid != geteuid() && status.st_uid != 0)
                return fail(error, ERROR_PERMISSION,
                            "%s is a symbolic link of another user (uid %u); name the real file",
                            resolved->name, status.st_uid);
            if (!follow(walk, entry, error))
                return false;
        } else if (!walk->rest[0]) {
            return true;
        } else if (!enter(walk, resolved->name, is_link ? 0 : O_NOFOLLOW, error)) {
            return false;
        }
    }
    return false;
}

bool resolve_output_path(const char *path, struct resolved_path *resolved, struct error *error)
{
    struct path_walk walk = {.directory = AT_FDCWD};
    if (snprintf(walk.rest, sizeof walk.rest, "%s", path) >= PATH_MAX)
        return fail_with(error, ENAMETOOLONG);
    if (enter(&walk, path[0] == '/' ? "/" : ".", 0, error) && walk_path(&walk, resolved, error)) {
        resolved->directory = walk.directory;
        return true;
    }
    cleanup_close(&walk.directory);
    return false;
}
