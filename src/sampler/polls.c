/* What the engines share in polling threads and capturing them. */
#include "base/clock.h"
#include "base/random.h"
#include "sampler/engine.h"
#include "stack/capture.h"

enum {
    /* Up to this many threads, a sweep is too cheap to be worth avoiding. */
    FEW_THREADS = 100
};

#define HOT_FOR_NS (2 * NS_PER_SECOND)

bool sampler_process_cpu(const struct sampler *sampler, uint64_t *cpu_ns)
{
    struct timespec used;
    if (!sampler->has_cpu_clock || clock_gettime(sampler->cpu_clock, &used) != 0)
        return false;
    *cpu_ns = (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
    return true;
}

bool sampler_poll(struct sampler *sampler, struct sampled_thread *thread,
                  struct thread_activity *activity)
{
    if (!live_poll_thread(sampler_target(sampler), thread->thread.tid, activity)) {
        thread->exited = true;
        sampler->roster.outdated = true;
        return false;
    }
    bool is_baseline = !thread->polled_cpu_ns && !thread->born_while_sampling;
    if (activity->running || (!is_baseline && activity->cpu_ns != thread->polled_cpu_ns))
        thread->hot_until_ns = monotonic_ns() + HOT_FOR_NS;
    sampler->polled_cpu_ns += activity->cpu_ns - thread->polled_cpu_ns;
    thread->polled_cpu_ns = activity->cpu_ns;
    return true;
}

static void poll_and_handle(struct sampler *sampler, struct sampled_thread *thread,
                            poll_handler *handle)
{
    struct thread_activity activity;
    if (sampler_poll(sampler, thread, &activity))
        handle(sampler, thread, &activity);
}

void sampler_poll_hot(struct sampler *sampler, poll_handler *handle)
{
    uint64_t now = monotonic_ns();
    sampler->cold.count = 0;
    VEC_EACH(&sampler->roster.threads, entry) {
        struct sampled_thread *thread = *entry;
        if (!thread->selected || thread->exited)
            continue;
        if (now < thread->hot_until_ns || !thread->polled ||
            (sampler->options.wall && !thread->resting_stack))
            poll_and_handle(sampler, thread, handle);
        else
            VEC_PUSH(&sampler->cold, thread);
    }
}

bool sampler_sweep(struct sampler *sampler, poll_handler *handle)
{
    uint64_t process_cpu_ns = 0;
    if (sampler->roster.threads.count > FEW_THREADS &&
        sampler_process_cpu(sampler, &process_cpu_ns) &&
        process_cpu_ns - sampler->polled_cpu_ns == sampler->unexplained_cpu_ns)
        return false;
    VEC_EACH(&sampler->cold, thread)
        poll_and_handle(sampler, *thread, handle);
    sampler->unexplained_cpu_ns = process_cpu_ns - sampler->polled_cpu_ns;
    return true;
}

void sampler_note_cpu(struct sampler *sampler, struct sampled_thread *thread, uint64_t cpu_ns)
{
    if (!thread->polled) {
        /* A random start makes the count right on average, even for less than a sample's time. */
        thread->fraction_ns = random_between(&sampler->random, 0, sampler->period_ns - 1);
        thread->cpu_ns = thread->born_while_sampling ? 0 : cpu_ns;
        thread->polled = true;
    }
    if (cpu_ns > thread->cpu_ns) {
        thread->unspent_ns += cpu_ns - thread->cpu_ns;
        thread->cpu_ns = cpu_ns;
    }
}

uint64_t sampler_weigh(const struct sampler *sampler, struct sampled_thread *thread,
                       uint64_t cpu_ns)
{
    uint64_t total = thread->fraction_ns + cpu_ns;
    thread->fraction_ns = total % sampler->period_ns;
    return total / sampler->period_ns;
}

static void capture_group(struct sampler *sampler, struct sampled_thread **threads, size_t count)
{
    struct capture_request requests[CAPTURES_AT_ONCE];
    struct recorder *recorder = &sampler->recorder;
    for (size_t i = 0; i < count; i++) {
        requests[i] = thread_capture_request(recorder->inspection, &threads[i]->thread);
        requests[i].may_stop = sampler->may_stop;
    }
    library_watch_catch_up(&recorder->libraries, recorder->inspection);
    recorder->captured_code =
        capture_threads(recorder->inspection, requests, sampler->snapshots, count);
    recorder->batch++;
}

void sampler_capture_wanted(struct sampler *sampler, capture_handler *handle)
{
    for (size_t first = 0; first < sampler->wanted.count; first += CAPTURES_AT_ONCE) {
        struct sampled_thread **threads = sampler->wanted.items + first;
        size_t left = sampler->wanted.count - first;
        size_t count = left < CAPTURES_AT_ONCE ? left : CAPTURES_AT_ONCE;
        capture_group(sampler, threads, count);
        for (size_t i = 0; i < count; i++)
            if (!sampler->snapshots[i].exited)
                handle(sampler, threads[i], &sampler->snapshots[i]);
    }
    sampler->wanted.count = 0;
}
