#include "target/ipc/pipes.h"

#include <fcntl.h>

#include "base/cleanup.h"

enum {
    STANDARD_DESCRIPTORS = 3,
    DESCRIPTOR_LIMIT = 100 * 1000,
};

struct pipe_end {
    pid_t pid;
    uint64_t device;
    bool reads, writes;
    struct pipe_end *next;
};

static void add_end(struct pipe_index *index, int directory, pid_t pid, int descriptor)
{
    struct open_file file;
    if (!descriptor_read(directory, descriptor, &file) || file.type != FILE_PIPE)
        return;
    struct pipe_end end = {pid, file.device, descriptor_allows(directory, descriptor, false),
                           descriptor_allows(directory, descriptor, true),
                           map_get(&index->ends, file.inode)};
    map_put(&index->ends, file.inode, arena_copy(&index->arena, &end, sizeof end));
}

static void add_ends(struct pipe_index *index, bool all, pid_t home)
{
    pid_list pids = {0}, descriptors = {0};
    size_t budget = DESCRIPTOR_LIMIT;
    procfs_list_ids(AT_FDCWD, "/proc", &pids);
    VEC_EACH(&pids, pid) {
        AUTO_CLOSE int directory = procfs_open_process(*pid);
        bool is_whole = *pid == home || (all && budget);
        if (directory < 0 || *pid == getpid())
            continue;
        for (int i = 0; i < STANDARD_DESCRIPTORS; i++)
            add_end(index, directory, *pid, i);
        if (!is_whole || !procfs_list_ids(directory, "fd", &descriptors))
            continue;
        budget -= descriptors.count < budget ? descriptors.count : budget;
        VEC_EACH(&descriptors, descriptor)
            if (*descriptor >= STANDARD_DESCRIPTORS)
                add_end(index, directory, *pid, *descriptor);
    }
    VEC_FREE(&pids);
    VEC_FREE(&descriptors);
    index->has_standard = true;
    index->has_all = all;
}

struct pipe_holders pipe_other_end(struct pipe_index *index, const struct open_file *pipe,
                                   bool writing, pid_t asker, pid_t home)
{
    struct pipe_holders holders = {0};
    if (writing ? !index->has_all : !index->has_standard)
        add_ends(index, writing, home);
    for (const struct pipe_end *end = map_get(&index->ends, pipe->inode); end; end = end->next) {
        if (end->device != pipe->device || !(writing ? end->reads : end->writes))
            continue;
        holders.has_home |= end->pid == home;
        bool is_known = end->pid == home || end->pid == asker;
        for (size_t i = 0; i < holders.count; i++)
            is_known |= holders.others[i] == end->pid;
        holders.has_more |= !is_known && holders.count == COUNT_OF(holders.others);
        if (!is_known && !holders.has_more)
            holders.others[holders.count++] = end->pid;
    }
    return holders;
}

void pipe_index_free(struct pipe_index *index)
{
    map_free(&index->ends);
    arena_free(&index->arena);
    *index = (struct pipe_index){0};
}
