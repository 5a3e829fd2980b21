/*
 * Each JVM gets a process of its own. A slow dump of one then delays no other's samples, and all
 * that its watch held is given back when it ends.
 */
#include "cli/watch/all.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "cli/watch/one.h"
#include "target/proc/jvm_search.h"
#include "watch/folder.h"
#include "watch/log.h"

#define SEARCH_INTERVAL_NS NS_PER_SECOND
#define FIRST_RETRY_NS (2 * NS_PER_SECOND)
#define LONGEST_RETRY_NS (3600 * NS_PER_SECOND)
#define LONGEST_DOUBT_NS (60 * NS_PER_SECOND)

enum {
    GAP_PER_SEARCH = 300, /* times its CPU time */
    RETRY_FACTOR = 4,
    AGE_PER_DOUBT = 4,
};

/* A process with threads. */
struct candidate {
    pid_t pid;
    uint64_t started_ns; /* tells it from a later one of that pid */
    pid_t watch;         /* the process that watches it, or 0 */
    uint64_t found_ns, next_look_ns, retry_gap_ns;
};

typedef VEC(struct candidate) candidate_list;

struct host {
    candidate_list candidates; /* in order of pid */
    pid_list watches;          /* also those whose JVM has gone */
    pid_list due;              /* the JVMs that need one */
};

static struct candidate *find_candidate(const candidate_list *candidates, pid_t pid)
{
    return candidates->count ? bsearch(&pid, candidates->items, candidates->count,
                                       sizeof *candidates->items, compare_pids)
                             : NULL;
}

/* Any program can load a JVM late. But reading its mappings delays it, so that gets ever rarer. */
static void search(struct host *host)
{
    AUTO_CLOSE int procfs = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    pid_list pids = {0};
    candidate_list found = {0};
    uint64_t now = monotonic_ns();
    if (!procfs_list_ids(procfs, ".", &pids)) {
        VEC_FREE(&pids);
        return;
    }
    VEC_EACH(&pids, pid) {
        struct procfs_stat stat;
        if (!procfs_read_stat(procfs, *pid, &stat) || stat.threads < 2)
            continue;
        const struct candidate *known = find_candidate(&host->candidates, *pid);
        struct candidate candidate =
            known && known->started_ns == stat.started_ns
                ? *known
                : (struct candidate){*pid, stat.started_ns, .found_ns = now};
        if (!candidate.watch && now >= candidate.next_look_ns) {
            candidate.next_look_ns =
                now + MIN((now - candidate.found_ns) / AGE_PER_DOUBT, LONGEST_DOUBT_NS);
            if (process_is_jvm(*pid))
                VEC_PUSH(&host->due, *pid);
        }
        VEC_PUSH(&found, candidate);
    }
    VEC_FREE(&pids);
    VEC_FREE(&host->candidates);
    host->candidates = found;
}

static void retry_later(struct candidate *candidate)
{
    candidate->watch = 0;
    candidate->retry_gap_ns =
        MIN(MAX(RETRY_FACTOR * candidate->retry_gap_ns, FIRST_RETRY_NS), LONGEST_RETRY_NS);
    candidate->next_look_ns = monotonic_ns() + candidate->retry_gap_ns;
}

/* As the first process of a container, jpns also inherits the orphans of --exec commands. */
static void reap(struct host *host)
{
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        VEC_EACH(&host->watches, watch)
            if (*watch == ended)
                *watch = host->watches.items[--host->watches.count];
        VEC_EACH(&host->candidates, candidate) {
            if (candidate->watch != ended)
                continue;
            if (WIFSIGNALED(status))
                notice("the watch of process %d was ended by signal %d, and will start again",
                       candidate->pid, WTERMSIG(status));
            retry_later(candidate);
        }
    }
}

/* Gives a JVM's pid in the new process that is to watch it, and 0 in this one. */
static pid_t start_watches(struct host *host)
{
    pid_t parent = getpid();
    VEC_EACH(&host->due, pid) {
        struct candidate *candidate = find_candidate(&host->candidates, *pid);
        candidate->watch = fork();
        if (candidate->watch == 0) {
            if (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent)
                _exit(EXIT_FAILED);
            return *pid;
        }
        if (candidate->watch > 0) {
            VEC_PUSH(&host->watches, candidate->watch);
        } else {
            notice("cannot start the watch of process %d: %s", *pid, strerror(errno));
            retry_later(candidate);
        }
    }
    host->due.count = 0;
    return 0;
}

static void tell_watches(const struct host *host, int signal)
{
    VEC_EACH(&host->watches, watch)
        kill(*watch, signal);
}

/* Gives what start_watches does, or 0 when it is time to leave. */
static pid_t supervise(struct host *host, const struct signal_queue *signals, uint64_t end_ns)
{
    for (uint64_t next_search_ns = 0; monotonic_ns() < end_ns;) {
        int signal = signal_queue_wait(signals, -1, MIN(next_search_ns, end_ns)).signal;
        if (signal == SIGUSR1)
            tell_watches(host, SIGUSR1);
        else if (signal)
            break;
        if (monotonic_ns() < next_search_ns)
            continue;
        uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        reap(host);
        search(host);
        cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
        next_search_ns = monotonic_ns() + MAX(SEARCH_INTERVAL_NS, GAP_PER_SEARCH * cpu_ns);
        pid_t jvm = start_watches(host);
        if (jvm)
            return jvm;
    }
    tell_watches(host, SIGTERM);
    VEC_EACH(&host->watches, watch)
        waitpid(*watch, NULL, 0);
    return 0;
}

int watch_all(const struct options *options, struct pusher *pusher,
              const struct signal_queue *signals, uint64_t end_ns)
{
    struct error error;
    if (!procfs_is_usable(&error) || !folder_prepare(options->incident_folder, &error)) {
        notice("%s", error.message);
        return EXIT_FAILED;
    }
    log_begin(NULL);
    notice("looking for JVMs; incidents go into %s", options->incident_folder);
    struct host host = {0};
    struct options one = *options;
    one.pid = supervise(&host, signals, end_ns);
    VEC_FREE(&host.candidates);
    VEC_FREE(&host.watches);
    VEC_FREE(&host.due);
    return one.pid ? watch_one(&one, pusher, signals, UINT64_MAX) : EXIT_WRITTEN;
}
