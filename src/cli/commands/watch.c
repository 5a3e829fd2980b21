#include "base/clock.h"
#include "base/notice.h"
#include "cli/commands/commands.h"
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
    return (options->all ? watch_all : watch_one)(options, &signals, end_ns);
}
