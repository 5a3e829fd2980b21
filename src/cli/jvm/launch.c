#include "cli/jvm/launch.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "cli/jvm/open.h"

enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128,
    /* A search is followed by a pause this many times as long, so as not to slow the start down. */
    PAUSE_PER_SEARCH = 4,
    /* The same while no JVM is expected, as for most of a long run. */
    PAUSE_PER_IDLE_SEARCH = 100,
    /* The pause is also this fraction of the time since the start, or since a JVM appeared. */
    AGE_PER_PAUSE = 50,
};

#define SHORTEST_PAUSE_NS (2 * NS_PER_MS)
#define LONGEST_PAUSE_NS (50 * NS_PER_MS)
#define LONGEST_IDLE_PAUSE_NS (500 * NS_PER_MS)
#define STARTUP_NS (2 * NS_PER_SECOND)
#define BACKGROUND_GRACE_NS (2 * NS_PER_SECOND)

bool launch_start(struct launch *launch, char **command, const struct signal_queue *signals,
                  struct error *error)
{
    *launch = (struct launch){.started_ns = monotonic_ns(), .status = EXIT_FAILED};
    /* A JVM that a script leaves in the background stays a descendant, which Yama demands too. */
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the status would be discarded */
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot run %s", command[0]);
    AUTO_CLOSE int report = ends[0];

    launch->pid = fork();
    if (launch->pid == 0) {
        sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
        execvp(command[0], command);
        int cause = errno;
        _exit(write(ends[1], &cause, sizeof cause) > 0 ? STATUS_NOT_FOUND : EXIT_FAILED);
    }
    cleanup_close(&ends[1]);
    if (launch->pid < 0)
        return fail_errno(error, "cannot run %s", command[0]);
    int cause;
    if (read(report, &cause, sizeof cause) <= 0)
        return true;
    waitpid(launch->pid, NULL, 0);
    launch->status = cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
    errno = cause;
    return fail_errno(error, "cannot run %s", command[0]);
}

void launch_reap(struct launch *launch)
{
    pid_t pid;
    int status;
    /* __WNOTHREAD leaves the stops of traced threads to the thread that traces them. */
    while ((pid = waitpid(-1, &status, WNOHANG | __WNOTHREAD)) > 0) {
        if (pid == launch->pid && !WIFSTOPPED(status)) {
            launch->ended = true;
            launch->ended_ns = monotonic_ns();
            launch->status =
                WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
        }
    }
    launch->has_descendants = pid == 0;
}

static bool has_pid(const pid_list *pids, pid_t pid)
{
    VEC_EACH(pids, each)
        if (*each == pid)
            return true;
    return false;
}

/* Brings `jvms` up to date. Reading a JVM's mappings delays it, so each is identified only once. */
static void find_jvms_of(struct launch *launch)
{
    pid_list candidates = {0};
    pid_list known = {0};
    find_threaded_descendants(getpid(), &launch->strangers, &candidates);
    VEC_EACH(&launch->jvms, jvm) {
        jvm->gone = jvm->gone || (!has_pid(&candidates, jvm->pid) && !process_is_jvm(jvm->pid));
        if (!jvm->gone)
            VEC_PUSH(&known, jvm->pid);
    }
    VEC_EACH(&candidates, pid)
        if (!has_pid(&known, *pid) && process_is_jvm(*pid))
            VEC_PUSH(&launch->jvms, {.pid = *pid, .found_ns = monotonic_ns()});
    VEC_FREE(&candidates);
    VEC_FREE(&known);
}

static void schedule_search(struct launch *launch, uint64_t search_cpu_ns)
{
    uint64_t now = monotonic_ns();
    uint64_t age = now - launch->started_ns;
    bool expects_jvm = !launch->jvms.count;
    VEC_EACH(&launch->jvms, jvm) {
        if (!jvm->opened && !jvm->gone && now - jvm->found_ns < STARTUP_NS) {
            expects_jvm = true;
            age = now - jvm->found_ns;
        }
    }
    launch->next_search_ns =
        now + MIN(SHORTEST_PAUSE_NS + age / AGE_PER_PAUSE, LONGEST_PAUSE_NS) +
        (expects_jvm ? PAUSE_PER_SEARCH * search_cpu_ns
                     : MIN(PAUSE_PER_IDLE_SEARCH * search_cpu_ns, LONGEST_IDLE_PAUSE_NS));
}

struct inspection *launch_open_jvm(struct launch *launch, const struct options *options,
                                   struct launched_jvm **opened)
{
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct native_options native = native_options_for(options);
    find_jvms_of(launch);
    VEC_EACH(&launch->jvms, jvm) {
        struct inspection *inspection =
            jvm->opened || jvm->gone ? NULL : inspection_of_pid(jvm->pid, &native, &jvm->failure);
        if (inspection) {
            *jvm = (struct launched_jvm){.pid = jvm->pid, .opened = true};
            *opened = jvm;
            return inspection; /* the next search is due at once, since there may be more */
        }
    }
    schedule_search(launch, clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
    return NULL;
}

void launch_forget_jvm(struct launch *launch, pid_t pid)
{
    VEC_EACH(&launch->jvms, jvm)
        jvm->gone |= jvm->pid == pid;
    launch->next_search_ns = 0;
}

bool launch_is_hopeless(const struct launch *launch)
{
    return launch->ended &&
           (!launch->has_descendants || monotonic_ns() - launch->ended_ns > BACKGROUND_GRACE_NS);
}

void launch_forward(const struct launch *launch, struct wakening wakening)
{
    if (wakening.signal && wakening.signal != SIGCHLD && !wakening.from_terminal && !launch->ended)
        kill(launch->pid, wakening.signal);
}

int launch_wait(struct launch *launch, struct signal_queue *signals)
{
    signal_queue_add(signals, SIGCHLD);
    for (launch_reap(launch); !launch->ended && launch->has_descendants; launch_reap(launch))
        launch_forward(launch, signal_queue_wait(signals, -1, UINT64_MAX));
    return launch->status;
}

void launch_free(struct launch *launch)
{
    VEC_FREE(&launch->jvms);
    VEC_FREE(&launch->strangers);
}
