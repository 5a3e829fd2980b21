/* What a JVM's profiles are filed under. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* The words of --label, each K=V. */
struct user_labels {
    const char *const *words;
    size_t count;
};

bool labels_check(struct user_labels labels, struct error *error);

/*
 * Adds "service{key=value,key=value," for a running JVM, with no closing brace. The user's labels
 * replace those that jpns finds, and an empty one removes its key.
 */
void text_add_series(struct text *text, struct user_labels labels, pid_t pid);
