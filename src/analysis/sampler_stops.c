/*
 * CPU mode without perf events: stops the threads that are running at each tick. A running thread
 * may only be waiting for a CPU, so a stack counts for the CPU time that its thread really used.
 */
#include "analysis/sampler_engines.h"
#include "base/clock.h"
#include "base/random.h"

enum {
    /* How far a thread's last stack may stand in for the time after it. */
    PERIODS_AFTER_LAST_STACK = 3
};

/* A thread that has used no CPU for this long is polled less often: in all, 10,000 a second. */
#define HOT_FOR_NS (2 * NS_PER_SECOND)
#define COLD_POLL_NS (20 * NS_PER_MS)
#define COLD_POLL_PER_THREAD_NS (100 * NS_PER_US)
#define REST_CHECK_NS NS_PER_SECOND

/* The time between two stacks goes half to each. All to the later would favour a burst's end. */
static void spend_cpu(struct sampler *sampler, struct sampled_thread *thread,
                      struct profile_stack *stack)
{
    struct profile *profile = sampler->recorder.profile;
    uint64_t earlier_part = thread->running_stack ? thread->unspent_ns / 2 : 0;
    if (earlier_part)
        profile_count(profile, thread->running_stack, sampler_weigh(sampler, thread, earlier_part));
    profile_count(profile, stack,
                  sampler_weigh(sampler, thread, thread->unspent_ns - earlier_part));
    thread->unspent_ns = 0;
    thread->running_stack = stack;
}

/* Such a thread was woken and waited for a CPU. Its stack shows where it slept, not its work. */
static bool was_only_waking(const struct sampler *sampler, const struct sampled_thread *thread,
                            const struct snapshot *snapshot)
{
    return snapshot->run_count != thread->run_count &&
           map_get(&sampler->resting_pcs, snapshot->registers.pc);
}

static void record_queue(struct sampler *sampler)
{
    struct capture_queue *queue = &sampler->queue;
    struct recorder *recorder = &sampler->recorder;
    sampler_capture_queue(sampler);
    for (size_t i = 0; i < queue->count; i++) {
        struct sampled_thread *thread = queue->threads[i];
        const struct snapshot *snapshot = &queue->snapshots[i];
        if (snapshot->cpu_known)
            sampler_note_cpu(sampler, thread, snapshot->cpu_ns);
        if (snapshot->method == CAPTURE_RESTING)
            map_put(&sampler->resting_pcs, snapshot->registers.pc, sampler);
        else if (!snapshot->exited && !was_only_waking(sampler, thread, snapshot) &&
                 recorder_walk(recorder, thread, snapshot, false))
            spend_cpu(sampler, thread, recorder_enter(recorder, thread, NULL, 0));
        if (snapshot->run_count)
            thread->run_count = snapshot->run_count;
    }
    queue->count = 0;
}

static bool wants_capture(struct sampler *sampler, struct sampled_thread *thread, uint64_t now)
{
    struct thread_activity activity;
    if (!sampler_poll(sampler, thread, &activity))
        return false;
    bool is_first_poll = !thread->polled && !thread->born_while_sampling;
    bool had_a_cpu = activity.cpu_ns != thread->cpu_ns || activity.run_count != thread->run_count;
    sampler_note_cpu(sampler, thread, activity.cpu_ns);
    thread->run_count = activity.run_count;

    if (activity.running || (had_a_cpu && !is_first_poll))
        thread->hot_until_ns = now + HOT_FOR_NS;
    if (now > thread->hot_until_ns) {
        uint64_t pause = COLD_POLL_NS + COLD_POLL_PER_THREAD_NS * sampler->roster.threads.count;
        thread->next_poll_ns = now + random_between(&sampler->random, pause / 2, pause * 3 / 2);
    }
    if (!had_a_cpu || is_first_poll)
        return false;
    if (activity.running)
        return true;
    /* Learns where the thread sleeps, which takes no stop. */
    bool check_rest = now >= thread->next_rest_check_ns;
    if (check_rest)
        thread->next_rest_check_ns = now + REST_CHECK_NS;
    return check_rest;
}

void stop_engine_tick(struct sampler *sampler)
{
    uint64_t now = monotonic_ns();
    VEC_EACH(&sampler->roster.threads, entry) {
        struct sampled_thread *thread = *entry;
        if (now < thread->next_poll_ns || !thread->selected || thread->exited ||
            !wants_capture(sampler, thread, now))
            continue;
        sampler->queue.threads[sampler->queue.count++] = thread;
        if (sampler->queue.count == CAPTURES_AT_ONCE)
            record_queue(sampler);
    }
    if (sampler->queue.count)
        record_queue(sampler);
}

void stop_engine_settle(struct sampler *sampler, struct sampled_thread *thread)
{
    struct profile *profile = sampler->recorder.profile;
    uint64_t samples = sampler_weigh(sampler, thread, thread->unspent_ns);
    thread->unspent_ns = 0;
    if (thread->running_stack) {
        uint64_t placed = samples < PERIODS_AFTER_LAST_STACK ? samples : PERIODS_AFTER_LAST_STACK;
        profile_count(profile, thread->running_stack, placed);
        samples -= placed;
    }
    profile->lost += samples;
}
