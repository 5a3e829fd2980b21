/* JVMs by what they run. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* What only the JVM's memory tells. */
struct jvm_inside {
    char version[64];
    char command[1024];
};

bool look_inside(pid_t pid, struct jvm_inside *inside, struct error *error);

/* Its main class or jar. `thread` is a directory in /proc, and `inside` may be NULL. */
void text_add_main_of(struct text *text, int thread, const struct jvm_inside *inside);

/* Sets `pid` to the one JVM of this name, or to 0 if there is none. It fails if there are several.
 */
bool find_jvm_named(const char *name, pid_t *pid, struct error *error);
