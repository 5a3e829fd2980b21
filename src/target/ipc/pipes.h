/* Who has the other end of a pipe. Only the descriptors of processes in sight can tell. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "target/ipc/descriptors.h"
#include "target/proc/procfs.h"

/* A zeroed one is empty. It is filled on need. */
struct pipe_index {
    struct map ends; /* lists, by inode */
    struct arena arena;
    bool has_standard, has_all;
};

struct pipe_holders {
    bool has_home;
    pid_t others[4]; /* neither the home process nor the asker */
    size_t count;
    bool has_more;
};

/*
 * Those that could end a wait to write, or to read. For a read it looks at all descriptors of the
 * `home` process, but only at the standard three of the others: such waits are many, and are
 * normal.
 */
struct pipe_holders pipe_other_end(struct pipe_index *index, const struct open_file *pipe,
                                   bool writing, pid_t asker, pid_t home);
void pipe_index_free(struct pipe_index *index);
