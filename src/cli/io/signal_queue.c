#include "cli/io/signal_queue.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

bool signal_queue_open(struct signal_queue *queue, struct error *error)
{
    sigemptyset(&queue->queued);
    sigprocmask(SIG_BLOCK, NULL, &queue->original_mask);
    queue->descriptor = signalfd(-1, &queue->queued, SFD_CLOEXEC | SFD_NONBLOCK);
    if (queue->descriptor < 0)
        return fail_errno(error, "cannot wait for signals");
    signal_queue_add(queue, SIGINT);
    signal_queue_add(queue, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        signal_queue_add(queue, SIGHUP);
    return true;
}

void signal_queue_add(struct signal_queue *queue, int number)
{
    sigaddset(&queue->queued, number);
    sigprocmask(SIG_BLOCK, &queue->queued, NULL);
    signalfd(queue->descriptor, &queue->queued, 0);
}

struct wakening signal_queue_wait(const struct signal_queue *queue, int input, uint64_t deadline_ns)
{
    uint64_t now = monotonic_ns();
    struct timespec patience = timespec_from_ns(deadline_ns > now ? deadline_ns - now : 0);
    struct pollfd sources[] = {{queue->descriptor, POLLIN, 0}, {input, POLLIN, 0}};
    struct wakening wakening = {0};
    if (ppoll(sources, COUNT_OF(sources), &patience, NULL) <= 0)
        return wakening;

    struct signalfd_siginfo received;
    if (sources[0].revents && read(queue->descriptor, &received, sizeof received) > 0) {
        wakening.signal = (int)received.ssi_signo;
        wakening.from_terminal = received.ssi_code == SI_KERNEL;
    }
    wakening.input_ready = sources[1].revents != 0;
    return wakening;
}
