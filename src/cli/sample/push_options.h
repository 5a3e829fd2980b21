/* --push and --label, for each command that has them. */
#pragma once

#include "base/notice.h"
#include "cli/options/options.h"
#include "push/pusher.h"

/* Leaves NULL without --push. Tells the user of a failure, and gives its exit status, or else 0. */
static inline int open_pusher(const struct options *options, struct pusher **pusher)
{
    struct error error;
    struct user_labels labels = {options->labels.items, options->labels.count};
    *pusher = options->push ? pusher_open((char *)options->push, labels, &error) : NULL;
    if (*pusher || !options->push)
        return 0;
    notice("%s", error.message);
    return error.code == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
}
