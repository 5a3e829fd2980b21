/* Finds HotSpot JVMs by what they have mapped. Nothing is stopped, and no hsperfdata is needed. */
#pragma once

#include "target/proc/procfs.h"
#include "target/target.h"

/* What a process's mappings show it to be. */
struct runtime_marks {
    bool libjvm;
    bool openj9; /* which has a libjvm.so too */
    bool launcher;
};

void runtime_marks_add(struct runtime_marks *marks, const struct mapping *mapping);

/*
 * Both replace the list's contents, in order of pid. A process whose mappings jpns may not read
 * counts if its name, or one of its threads' names, is a JVM's.
 */
void find_jvms(pid_list *jvms);
/* `ancestor` itself is not among them. */
void find_descendant_jvms(pid_t ancestor, pid_list *jvms);

/* The two halves of that, for a search that is repeated. */
bool process_is_jvm(pid_t pid);
/* Adds to `found`. `strangers` remembers the processes that the next call need not read. */
void find_threaded_descendants(pid_t ancestor, pid_list *strangers, pid_list *found);
