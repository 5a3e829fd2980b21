#include "target/live/poll.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "target/live/process.h"
#include "target/proc/thread_probe.h"

enum {
    FILES_PER_THREAD = 2,
    RESERVED_DESCRIPTORS = 64,
    EXPECTED_DESCRIPTORS = 8192,
};

struct polled_thread {
    struct thread_probe probe;
    bool keeps_files;
    bool resting;
    struct thread_progress progress;
    struct polled_rest rest; /* a pc of 0 for none */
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

static struct polled_thread *begin_polls(struct live_process *process, pid_t tid)
{
    if (!process->descriptors_counted)
        count_descriptors(process);
    struct polled_thread *thread = NEW(struct polled_thread);
    thread->probe = probe_for(process->tasks, tid);
    thread->keeps_files = process->spare_descriptors >= FILES_PER_THREAD;
    if (thread->keeps_files)
        process->spare_descriptors -= FILES_PER_THREAD;
    map_put(&process->polled, (uint64_t)tid, thread);
    return thread;
}

static void end_polls(struct live_process *process, struct polled_thread *thread)
{
    if (thread->keeps_files)
        process->spare_descriptors += FILES_PER_THREAD;
    probe_close(&thread->probe);
    free(thread);
}

static bool poll_once(struct polled_thread *thread, struct thread_activity *activity)
{
    struct thread_progress now;
    if (!probe_progress(&thread->probe, &now))
        return false;
    *activity = (struct thread_activity){
        .ran = !thread->resting || !progress_equal(&now, &thread->progress),
        .cpu_ns = now.cpu_ns,
        .run_count = now.run_count,
    };
    thread->progress = now;
    thread->rest.pc = 0;
    if (!activity->ran && !now.coarse)
        return true;
    uint64_t sp;
    uint64_t pc;
    enum thread_position position = probe_position(&thread->probe, &sp, &pc);
    activity->running = position == POSITION_RUNNING;
    activity->ran |= activity->running;
    thread->resting = position == POSITION_IN_SYSTEM_CALL || position == POSITION_HALTED;
    if (position == POSITION_IN_SYSTEM_CALL && !now.coarse && thread->keeps_files)
        thread->rest = (struct polled_rest){sp, pc, now.cpu_ns, now.run_count};
    return position != POSITION_GONE;
}

bool live_poll_thread(struct target *target, pid_t tid, struct thread_activity *activity)
{
    struct live_process *process = live_process_of(target);
    struct polled_thread *thread = map_get(&process->polled, (uint64_t)tid);
    if (!thread)
        thread = begin_polls(process, tid);
    bool present = poll_once(thread, activity);
    if (!present)
        live_end_polls(target, tid);
    else if (!thread->keeps_files)
        probe_close(&thread->probe);
    return present;
}

bool live_thread_cpu(struct target *target, pid_t tid, uint64_t *cpu_ns)
{
    struct thread_probe *probe = live_polled_probe(live_process_of(target), tid);
    struct thread_progress now;
    if (!probe || !probe_progress(probe, &now))
        return false;
    *cpu_ns = now.cpu_ns;
    return true;
}

bool live_process_cpu(struct target *target, uint64_t *cpu_ns)
{
    clockid_t *clock = &live_process_of(target)->cpu_clock;
    struct timespec used;
    if ((!*clock && clock_getcpuclockid(target->pid, clock) != 0) ||
        clock_gettime(*clock, &used) != 0)
        return false;
    *cpu_ns = (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
    return true;
}

void live_end_polls(struct target *target, pid_t tid)
{
    struct live_process *process = live_process_of(target);
    struct polled_thread *thread = map_get(&process->polled, (uint64_t)tid);
    if (thread) {
        map_remove(&process->polled, (uint64_t)tid);
        end_polls(process, thread);
    }
}

struct thread_probe *live_polled_probe(const struct live_process *process, pid_t tid)
{
    struct polled_thread *thread = map_get(&process->polled, (uint64_t)tid);
    return thread && thread->keeps_files ? &thread->probe : NULL;
}

bool live_take_polled_rest(const struct live_process *process, pid_t tid, struct polled_rest *rest)
{
    struct polled_thread *thread = map_get(&process->polled, (uint64_t)tid);
    if (!thread || !thread->rest.pc)
        return false;
    *rest = thread->rest;
    thread->rest.pc = 0;
    return true;
}

void live_end_all_polls(struct live_process *process)
{
    MAP_EACH(&process->polled, entry)
        end_polls(process, entry->value);
    map_free(&process->polled);
}
