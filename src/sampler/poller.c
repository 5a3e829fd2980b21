#include "sampler/poller.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/random.h"
#include "stack/capture.h"

enum {
    /* Up to this many threads, a sweep is too cheap to be worth avoiding. */
    FEW_THREADS = 100
};

#define HOT_FOR_NS (2 * NS_PER_SECOND)
#define COUNT_INTERVAL_NS (5 * NS_PER_MS)

static void schedule_tick(struct poller *poller)
{
    poller->tick_ns =
        poller->slot_ns + random_between(&poller->random, 0, poller->engine->jvm->period_ns - 1);
}

void poller_start(struct poller *poller, struct engine *engine)
{
    poller->engine = engine;
    poller->random = poller->slot_ns = monotonic_ns();
    schedule_tick(poller);
}

void poller_free(struct poller *poller)
{
    for (size_t i = 0; i < CAPTURES_AT_ONCE; i++)
        snapshot_free(&poller->snapshots[i]);
    VEC_FREE(&poller->cold);
    VEC_FREE(&poller->wanted);
}

/* A task directory has one link for each thread, besides the usual two. */
static bool thread_count_changed(const struct sampled_jvm *jvm)
{
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/task", (int)sampled_target(jvm)->pid);
    return stat(path, &status) == 0 && status.st_nlink != jvm->threads.listed_count + 2;
}

bool poller_begin_tick(struct poller *poller)
{
    struct sampled_jvm *jvm = poller->engine->jvm;
    uint64_t now = monotonic_ns();
    if (now < poller->tick_ns)
        return false;
    poller->missed_ticks = (now - poller->tick_ns) / jvm->period_ns;
    poller->slot_ns += (poller->missed_ticks + 1) * jvm->period_ns;
    schedule_tick(poller);
    if (now >= poller->next_count_ns) {
        jvm->threads.outdated |= thread_count_changed(jvm);
        poller->next_count_ns = now + COUNT_INTERVAL_NS;
    }
    engine_follow_threads(poller->engine);
    return true;
}

bool poller_poll(struct poller *poller, struct sampled_thread *thread,
                 struct thread_activity *activity)
{
    if (!live_poll_thread(sampled_target(poller->engine->jvm), thread->thread.tid, activity)) {
        thread->exited = true;
        poller->engine->jvm->threads.outdated = true;
        return false;
    }
    bool is_baseline = !thread->polled_cpu_ns && !thread->born_while_sampling;
    if (activity->running || (!is_baseline && activity->cpu_ns != thread->polled_cpu_ns))
        thread->hot_until_ns = monotonic_ns() + HOT_FOR_NS;
    poller->polled_cpu_ns += activity->cpu_ns - thread->polled_cpu_ns;
    thread->polled_cpu_ns = activity->cpu_ns;
    return true;
}

static void poll_and_handle(struct poller *poller, struct sampled_thread *thread,
                            poll_handler *handle)
{
    struct thread_activity activity;
    if (poller_poll(poller, thread, &activity))
        handle(poller->engine, thread, &activity);
}

void poller_poll_hot(struct poller *poller, poll_handler *handle)
{
    uint64_t now = monotonic_ns();
    poller->cold.count = 0;
    VEC_EACH(&poller->engine->jvm->threads.threads, entry) {
        struct sampled_thread *thread = *entry;
        if (!thread->selected || thread->exited ||
            (poller->serves_perf && !is_left_to_stops(thread, now)))
            continue;
        if (now < thread->hot_until_ns || !thread->may_cool)
            poll_and_handle(poller, thread, handle);
        else
            VEC_PUSH(&poller->cold, thread);
    }
}

bool poller_sweep(struct poller *poller, poll_handler *handle)
{
    uint64_t process_cpu_ns = 0;
    if (poller->engine->jvm->threads.threads.count > FEW_THREADS &&
        live_process_cpu(sampled_target(poller->engine->jvm), &process_cpu_ns) &&
        process_cpu_ns - poller->polled_cpu_ns == poller->unexplained_cpu_ns)
        return false;
    VEC_EACH(&poller->cold, thread)
        poll_and_handle(poller, *thread, handle);
    poller->unexplained_cpu_ns = process_cpu_ns - poller->polled_cpu_ns;
    return true;
}

void poller_note_cpu(struct poller *poller, struct sampled_thread *thread, uint64_t cpu_ns)
{
    if (!thread->cpu_noted) {
        /* A random start makes the count right on average, even for less than a sample's time. */
        thread->fraction_ns =
            random_between(&poller->random, 0, poller->engine->jvm->period_ns - 1);
        thread->cpu_ns = thread->born_while_sampling ? 0 : cpu_ns;
        thread->cpu_noted = true;
    }
    if (cpu_ns > thread->cpu_ns) {
        thread->unspent_ns += cpu_ns - thread->cpu_ns;
        thread->cpu_ns = cpu_ns;
    }
}

uint64_t poller_spend_cpu(const struct poller *poller, struct sampled_thread *thread,
                          uint64_t cpu_ns)
{
    thread->unspent_ns -= cpu_ns;
    uint64_t total = thread->fraction_ns + cpu_ns;
    thread->fraction_ns = total % poller->engine->jvm->period_ns;
    return total / poller->engine->jvm->period_ns;
}

static void capture_group(struct poller *poller, struct sampled_thread **threads, size_t count)
{
    struct capture_request requests[CAPTURES_AT_ONCE];
    struct sample_walker *walker = &poller->engine->jvm->walker;
    for (size_t i = 0; i < count; i++) {
        requests[i] = thread_capture_request(walker->inspection, &threads[i]->thread);
        requests[i].may_stop = poller->may_stop || is_left_to_stops(threads[i], monotonic_ns());
        requests[i].deadline_ns = poller->engine->jvm->end_ns;
        if (poller->reads_states)
            thread_watch_status(walker->inspection, &threads[i]->thread, &requests[i]);
    }
    library_reuse_catch_up(&walker->libraries, walker->inspection);
    walker->before_batch = capture_threads(walker->inspection, requests, poller->snapshots, count);
    walker->batch++;
    /* Where a stop fails, incomplete stacks from perf events are better than none. */
    for (size_t i = 0; i < count; i++)
        if (poller->snapshots[i].method == CAPTURE_FAILED &&
            is_left_to_stops(threads[i], monotonic_ns())) {
            threads[i]->refuses_stops = true;
            threads[i]->stops_until_ns = monotonic_ns();
        }
}

size_t poller_capture_wanted(struct poller *poller, capture_handler *handle)
{
    uint64_t end_ns = poller->engine->jvm->end_ns;
    size_t done = 0, too_late = 0;
    while (done < poller->wanted.count && monotonic_ns() < end_ns) {
        struct sampled_thread **threads = poller->wanted.items + done;
        size_t count = MIN(poller->wanted.count - done, CAPTURES_AT_ONCE);
        capture_group(poller, threads, count);
        for (size_t i = 0; i < count; i++) {
            const struct snapshot *snapshot = &poller->snapshots[i];
            if (snapshot->exited)
                continue;
            if (snapshot->method == CAPTURE_FAILED && monotonic_ns() >= end_ns)
                too_late++;
            else
                handle(poller->engine, threads[i], snapshot);
        }
        done += count;
    }
    too_late += poller->wanted.count - done;
    poller->wanted.count = 0;
    return too_late;
}
