#include "cli/watch/one.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "cli/jvm/open.h"
#include "watch/folder.h"
#include "watch/log.h"
#include "watch/watcher.h"

/* How long --exec commands get to finish: after the JVM's end, and when jpns is told to leave. */
#define GRACE_AFTER_DEATH_NS (30 * NS_PER_SECOND)
#define GRACE_NS (2 * NS_PER_SECOND)
#define COMMAND_POLL_NS (20 * NS_PER_MS)
#define PUSH_PERIOD_NS (10 * NS_PER_SECOND)

static struct watch_options watch_options_for(const struct options *options, struct pusher *pusher)
{
    return (struct watch_options){
        .folder = options->incident_folder,
        .folder_limit = options->max_size,
        .command = options->exec,
        .rate = options->rate,
        .may_stop = !options->never_stop,
        .excuses_routine_end = options->all,
        .native = native_options_for(options),
        .pusher = pusher,
        .push_period_ns = options->loop_ns ? options->loop_ns : PUSH_PERIOD_NS,
        .pause_limit_ns = options->max_pause_ns,
        .cpu_limit = options->max_cpu,
        .heap_limit = options->max_heap,
    };
}

/* Gives whether it was the JVM that ended. */
static bool follow(struct watcher *watcher, const struct signal_queue *signals, uint64_t end_ns)
{
    for (;;) {
        struct wakening wakening = signal_queue_wait(signals, watcher_descriptor(watcher),
                                                     MIN(watcher_deadline(watcher), end_ns));
        /* Even when told to leave: whatever stops a service may have stopped its JVM just before.
         */
        if (!watcher_step(watcher))
            return !wakening.signal || wakening.signal == SIGUSR1;
        if (wakening.signal == SIGUSR1)
            watcher_record(watcher);
        else if (wakening.signal)
            return false;
        if (monotonic_ns() >= end_ns)
            return false;
    }
}

/* Any signal in the queue cuts the last waits short, and SIGUSR1 is no request to leave. */
static void ignore_requests(void)
{
    sigset_t request;
    sigemptyset(&request);
    sigaddset(&request, SIGUSR1);
    signal(SIGUSR1, SIG_IGN);
    pthread_sigmask(SIG_UNBLOCK, &request, NULL);
}

static void await_commands(struct watcher *watcher, const struct signal_queue *signals,
                           uint64_t deadline_ns)
{
    while (watcher_awaits_commands(watcher, deadline_ns))
        if (signal_queue_wait(signals, -1, monotonic_ns() + COMMAND_POLL_NS).signal)
            deadline_ns = monotonic_ns() + GRACE_NS;
}

int watch_one(const struct options *options, struct pusher *pusher,
              const struct signal_queue *signals, uint64_t end_ns)
{
    struct watch_options wanted = watch_options_for(options, pusher);
    struct options lean = *options;
    lean.debuginfo = watch_native_options(&wanted).debuginfo;
    struct error error;
    struct inspection *inspection = open_inspection(&lean, &error);
    if (inspection && ((!options->all && !folder_prepare(wanted.folder, &error)) ||
                       !pusher_start(pusher, &error))) {
        inspection_close(inspection);
        inspection = NULL;
    }
    pid_t pid = inspection ? inspection->target->pid : 0;
    struct watcher *watcher = inspection ? watcher_start(inspection, &wanted, &error) : NULL;
    if (!watcher) {
        notice("%s", error.message);
        return EXIT_FAILED;
    }
    AUTO_FREE char *subject = alloc_printf("%s, pid %d", watcher_program(watcher), pid);
    log_begin(subject);
    notice("watching; incidents go into %s", wanted.folder);
    bool has_died = follow(watcher, signals, end_ns);
    ignore_requests();
    uint64_t now = monotonic_ns();
    watcher_push(watcher);
    pusher_finish(pusher, signals->descriptor, !has_died && now < end_ns);
    await_commands(watcher, signals,
                   MAX(has_died ? MIN(now + GRACE_AFTER_DEATH_NS, end_ns) : 0, now + GRACE_NS));
    watcher_free(watcher);
    log_begin(NULL);
    return EXIT_WRITTEN;
}
