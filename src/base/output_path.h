/* Resolves a path to write to, without letting another user's symbolic link redirect it. */
#pragma once

#include <limits.h>

#include "base/error.h"

struct resolved_path {
    int directory; /* O_PATH; the caller closes it */
    char name[NAME_MAX + 1];
    bool kernel_link; /* the name is a link of /proc, such as fd/3; otherwise it is no link */
};

/* The file itself need not exist. The error gives the cause alone, without the path. */
bool resolve_output_path(const char *path, struct resolved_path *resolved, struct error *error);
