#include "base/clock.h"
#include "base/notice.h"
#include "cli/commands/commands.h"
#include "cli/sample/push_options.h"
#include "cli/watch/all.h"
#include "cli/watch/one.h"

int command_watch(const struct options *options)
{
    struct signal_queue signals;
    struct error error;
    if (!signal_queue_open(&signals, &error)) {
        notice("%s", error.message);
        return EXIT_FAILED;
    }
    signal_queue_add(&signals, SIGUSR1);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the status of a child would be discarded */
    uint64_t end_ns = options->duration_ns ? monotonic_ns() + options->duration_ns : UINT64_MAX;
    struct pusher *pusher;
    int status = open_pusher(options, &pusher);
    if (!status)
        status = (options->all ? watch_all : watch_one)(options, pusher, &signals, end_ns);
    pusher_free(pusher);
    return status;
}
