#include "vitals/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "target/proc/open_in_root.h"
#include "target/proc/procfs.h"
#include "vitals/numbers.h"

/* Version 1 writes "no limit" as a number above this. */
#define NO_LIMIT (UINT64_C(1) << 60)

enum {
    TEXT_LIMIT = 16 << 20,
    MILLI = 1000,
};

/* One cgroup in the hierarchy of one controller. */
struct group {
    bool is_v1;
    char path[PATH_MAX]; /* below the mount; empty for the mount itself */
    int directory;
    char file[8192]; /* the last that was read, after a newline */
};

static bool lists(const char *list, size_t length, const char *word)
{
    for (const char *end = list + length; list < end; list += strcspn(list, ",:") + 1)
        if (strcspn(list, ",:") == strlen(word) && strncmp(list, word, strlen(word)) == 0)
            return true;
    return false;
}

/* Lines are ID:CONTROLLERS:PATH. Version 2 names no controller, and has those that 1 has not. */
static bool find_path(const char *groups, const char *controller, struct group *group)
{
    bool found = false;
    AUTO_FREE char *lines = alloc_string(groups);
    for (char *rest = lines, *line; !group->is_v1 && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line || (*controllers && !lists(controllers, strlen(controllers), controller)))
            continue;
        group->is_v1 = *controllers;
        found = memccpy(group->path, line, '\0', sizeof group->path);
    }
    return found;
}

/* mountinfo writes a space, a backslash and the like in octal. */
static void unescape(char *path)
{
    char *out = path;
    for (; *path; path++) {
        bool is_escape = *path == '\\' && strspn(path + 1, "01234567") >= 3;
        *out++ =
            (char)(is_escape ? (path[1] & 3) << 6 | (path[2] & 7) << 3 | (path[3] & 7) : *path);
        path += is_escape ? 3 : 0;
    }
    *out = '\0';
}

/* A line is: ID PARENT DEVICE TOP MOUNT_POINT ... - TYPE SOURCE OPTIONS. Makes the path relative.
 */
static int open_if_it_holds(int root, char *line, const char *controller, struct group *group)
{
    const char *type = strstr(line, group->is_v1 ? " - cgroup " : " - cgroup2 ");
    const char *options = type ? strrchr(type, ' ') + 1 : NULL;
    if (!type || (group->is_v1 && !lists(options, strlen(options), controller)))
        return -1;
    char *fields[5];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!line)
        return -1;
    char *top = fields[3];
    unescape(top);
    unescape(fields[4]);
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (strncmp(group->path, top, length) != 0)
        return -1;
    const char *below = group->path + length;
    if ((*below && *below != '/') || strncmp(below, "/..", 3) == 0)
        return -1;
    int mount = resolve_in_root(root, fields[4]);
    if (mount >= 0)
        memmove(group->path, below, strlen(below) + 1);
    return mount;
}

static const char *contents(struct group *group, const char *name)
{
    AUTO_CLOSE int file = open_in_root(group->directory, name);
    group->file[0] = '\n';
    procfs_reread(file, group->file + 1, sizeof group->file - 1);
    return group->file;
}

static struct figure number_in(struct group *group, const char *v1_name, const char *v2_name)
{
    return number_after(contents(group, group->is_v1 ? v1_name : v2_name), "\n");
}

static void read_memory(struct group *group, struct cgroup_vitals *vitals)
{
    struct figure limit = number_in(group, "memory.limit_in_bytes", "memory.max");
    if (!limit.known || limit.value >= NO_LIMIT ||
        (vitals->memory.limit.known && vitals->memory.limit.value < limit.value))
        return;
    struct figure all = number_in(group, "memory.usage_in_bytes", "memory.current");
    const char *stat = contents(group, "memory.stat");
    struct figure active =
        number_after(stat, group->is_v1 ? "\ntotal_active_file " : "\nactive_file ");
    struct figure inactive =
        number_after(stat, group->is_v1 ? "\ntotal_inactive_file " : "\ninactive_file ");
    uint64_t cache = active.value + inactive.value;
    vitals->memory = (struct usage){
        .used = figure_if(all.known && inactive.known && cache <= all.value, all.value - cache),
        .committed = all,
        .limit = limit};
}

static void read_cpu(struct group *group, struct cgroup_vitals *vitals)
{
    struct figure quota = number_in(group, "cpu.cfs_quota_us", "cpu.max");
    if (!quota.known)
        return;
    struct figure period =
        group->is_v1 ? number_in(group, "cpu.cfs_period_us", NULL) : number_after(group->file, " ");
    uint64_t millicpus = period.value ? MILLI * quota.value / period.value : 0;
    if (!millicpus || (vitals->quota_millicpus.known && vitals->quota_millicpus.value < millicpus))
        return;
    const char *stat = contents(group, "cpu.stat");
    vitals->quota_millicpus = figure_if(true, millicpus);
    vitals->periods = number_after(stat, "\nnr_periods ");
    vitals->throttled_periods = number_after(stat, "\nnr_throttled ");
    vitals->throttled_ns =
        number_after(stat, group->is_v1 ? "\nthrottled_time " : "\nthrottled_usec ");
    vitals->throttled_ns.value *= group->is_v1 ? 1 : NS_PER_US;
}

static void read_freezer(struct group *group, struct cgroup_vitals *vitals)
{
    vitals->is_frozen |=
        NULL != (group->is_v1 ? strstr(contents(group, "freezer.state"), "FROZEN")
                              : strstr(contents(group, "cgroup.events"), "\nfrozen 1"));
}

/* Calls `read` for the process's own cgroup, and then for each ancestor that is in sight. */
static bool read_hierarchy(int root, const char *mounts, const char *groups, const char *controller,
                           void (*read)(struct group *group, struct cgroup_vitals *vitals),
                           struct cgroup_vitals *vitals)
{
    struct group group = {0};
    if (!find_path(groups, controller, &group))
        return false;
    AUTO_FREE char *lines = alloc_string(mounts);
    AUTO_CLOSE int mount = -1;
    for (char *rest = lines, *line; mount < 0 && (line = strsep(&rest, "\n"));)
        mount = open_if_it_holds(root, line, controller, &group);
    if (strcmp(group.path, "/") == 0)
        group.path[0] = '\0';
    for (char *end = group.path + strlen(group.path); mount >= 0 && end;
         end = strrchr(group.path, '/')) {
        *end = '\0';
        AUTO_CLOSE int directory = resolve_in_root(mount, group.path);
        group.directory = directory;
        if (directory >= 0)
            read(&group, vitals);
    }
    return mount >= 0;
}

bool read_cgroups_in(int root, const char *mounts, const char *groups, struct cgroup_vitals *vitals)
{
    read_hierarchy(root, mounts, groups, "freezer", read_freezer, vitals);
    bool has_memory = read_hierarchy(root, mounts, groups, "memory", read_memory, vitals);
    return read_hierarchy(root, mounts, groups, "cpu", read_cpu, vitals) || has_memory;
}

static bool read_as_seen_by(int viewer, const char *groups, struct cgroup_vitals *vitals)
{
    AUTO_TEXT struct text mounts = {0};
    AUTO_CLOSE int root = openat(viewer, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root >= 0 && procfs_read_all(viewer, "mountinfo", &mounts, TEXT_LIMIT) &&
           read_cgroups_in(root, text_string(&mounts), groups, vitals);
}

/* jpns's own mounts show more ancestors, but a container beside it is only in that one's own. */
void read_cgroup_vitals(int process, struct cgroup_vitals *vitals)
{
    AUTO_TEXT struct text groups = {0};
    AUTO_CLOSE int self = procfs_open_process(getpid());
    if (procfs_read_all(process, "cgroup", &groups, TEXT_LIMIT) &&
        !read_as_seen_by(self, text_string(&groups), vitals))
        read_as_seen_by(process, text_string(&groups), vitals);
}
