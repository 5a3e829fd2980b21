/* Many threads in few words. */
#pragma once

#include "base/text.h"
#include "model/activity.h"

struct thread_group {
    index_list threads;
    struct place place; /* of the first */
    uint64_t waited_ns; /* by each, at least */
    uint64_t cpu_ns;    /* while the JVM was watched */
};

typedef VEC(struct thread_group) thread_groups;

/* Groups threads that do the same in the same place, the largest group first. */
void group_threads(const struct dump *dump, const size_t *indexes, size_t count,
                   thread_groups *groups);
void thread_groups_free(thread_groups *groups);

/* One word: "running", "blocked", "sleeping" and so on. */
const char *thread_verb(const struct dump *dump, const struct dump_thread *thread);

/* "main", "http-8080-exec-*", and 3 others. Gives how many patterns they have in all. */
size_t text_add_names(struct text *text, const struct dump *dump, const size_t *indexes,
                      size_t count);
