#include "target/live/poll.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "target/live/process.h"
#include "target/proc/thread_probe.h"

enum {
    FILES_PER_WATCH = 2,
    RESERVED_DESCRIPTORS = 64,
    EXPECTED_DESCRIPTORS = 8192,
};

struct watch {
    struct thread_probe probe;
    bool keeps_files;
    bool resting;
    struct thread_progress progress;
};

static void count_descriptors(struct live_process *process)
{
    process->descriptors_counted = true;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    if (limit.rlim_cur > RESERVED_DESCRIPTORS)
        process->spare_descriptors = (limit.rlim_cur - RESERVED_DESCRIPTORS) / 2;
    /* With threads, each doubling of the descriptor table waits for milliseconds. Grow it once. */
    int high = fcntl(process->tasks, F_DUPFD_CLOEXEC, EXPECTED_DESCRIPTORS - 1);
    cleanup_close(&high);
}

static struct watch *start_watch(struct live_process *process, pid_t tid)
{
    if (!process->descriptors_counted)
        count_descriptors(process);
    struct watch *watch = NEW(struct watch);
    watch->probe = probe_for(process->tasks, tid);
    watch->keeps_files = process->spare_descriptors >= FILES_PER_WATCH;
    if (watch->keeps_files)
        process->spare_descriptors -= FILES_PER_WATCH;
    map_put(&process->watches, (uint64_t)tid, watch);
    return watch;
}

static void end_watch(struct live_process *process, struct watch *watch)
{
    if (watch->keeps_files)
        process->spare_descriptors += FILES_PER_WATCH;
    probe_close(&watch->probe);
    free(watch);
}

static bool poll_watch(struct watch *watch, struct thread_activity *activity)
{
    struct thread_progress now;
    if (!probe_progress(&watch->probe, &now))
        return false;
    *activity = (struct thread_activity){
        .ran = !watch->resting || !progress_equal(&now, &watch->progress),
        .cpu_ns = now.cpu_ns,
        .run_count = now.run_count,
    };
    watch->progress = now;
    if (!activity->ran && !now.coarse)
        return true;
    uint64_t sp;
    uint64_t pc;
    enum thread_position position = probe_position(&watch->probe, &sp, &pc);
    activity->running = position == POSITION_RUNNING;
    activity->ran |= activity->running;
    watch->resting = position == POSITION_IN_SYSTEM_CALL || position == POSITION_HALTED;
    return position != POSITION_GONE;
}

bool live_poll_thread(struct target *target, pid_t tid, struct thread_activity *activity)
{
    struct live_process *process = live_process_of(target);
    struct watch *watch = map_get(&process->watches, (uint64_t)tid);
    if (!watch)
        watch = start_watch(process, tid);
    bool present = poll_watch(watch, activity);
    if (!present)
        live_unwatch(target, tid);
    else if (!watch->keeps_files)
        probe_close(&watch->probe);
    return present;
}

void live_unwatch(struct target *target, pid_t tid)
{
    struct live_process *process = live_process_of(target);
    struct watch *watch = map_get(&process->watches, (uint64_t)tid);
    if (watch) {
        map_remove(&process->watches, (uint64_t)tid);
        end_watch(process, watch);
    }
}

struct thread_probe *live_watched_probe(const struct live_process *process, pid_t tid)
{
    struct watch *watch = map_get(&process->watches, (uint64_t)tid);
    return watch && watch->keeps_files ? &watch->probe : NULL;
}

void live_unwatch_all(struct live_process *process)
{
    MAP_EACH(&process->watches, entry)
        end_watch(process, entry->value);
    map_free(&process->watches);
}
