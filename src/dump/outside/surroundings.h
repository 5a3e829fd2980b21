/* What the files of this folder share. */
#pragma once

#include "dump/threads/builder.h"
#include "model/outside.h"
#include "target/ipc/pipes.h"
#include "target/ipc/sockets.h"
#include "target/proc/idle_clock.h"

struct process_row {
    pid_t pid, parent;
};

/* The kernel's tables, each read at most once in a look, and only on need. */
struct surroundings {
    struct target *target;
    struct arena *arena; /* the dump's */
    int directory;       /* /proc/PID, or -1 for a core */
    int tasks;
    unsigned look;
    size_t described; /* processes whose threads were read in this look */
    struct socket_tables sockets;
    struct pipe_index pipes;
    struct idle_clock clock;
    struct text file_locks;
    VEC(struct process_row) family;
    struct map processes; /* those described, by pid */
    struct map rests;     /* of other processes' threads, by tid; these last from look to look */
    struct map by_nid;    /* to an index of the dump's threads */
};

struct surroundings *surroundings_of(struct dump_builder *builder);

/* The kernel thread of the JVM that has this id in its namespace, or NO_THREAD. */
size_t thread_with_nid(struct dump_builder *builder, pid_t nid);
