/*
 * CPU mode without perf events: stops the threads that are running at each tick. A running thread
 * may only be waiting for a CPU, so a stack counts for the CPU time that its thread really used.
 */
#include "base/clock.h"
#include "sampler/engine.h"

enum {
    /* How far a thread's last stack may stand in for the time after it. */
    PERIODS_AFTER_LAST_STACK = 3
};

/* The pauses between sweeps of the cold threads, and between checks for the need of one. */
#define SWEEP_PAUSE_PER_THREAD_NS (150 * NS_PER_US)
#define CHECK_PAUSE_PER_THREAD_NS (15 * NS_PER_US)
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

static void record_snapshot(struct sampler *sampler, struct sampled_thread *thread,
                            const struct snapshot *snapshot)
{
    struct recorder *recorder = &sampler->recorder;
    if (snapshot->cpu_known)
        sampler_note_cpu(sampler, thread, snapshot->cpu_ns);
    if (snapshot->method == CAPTURE_RESTING)
        map_put(&sampler->resting_pcs, snapshot->registers.pc, sampler);
    else if (!was_only_waking(sampler, thread, snapshot) &&
             recorder_walk(recorder, thread, snapshot))
        spend_cpu(sampler, thread, recorder_enter(recorder, thread, snapshot, NULL, 0));
    if (snapshot->cpu_known)
        thread->run_count = snapshot->run_count;
}

static void consider_thread(struct sampler *sampler, struct sampled_thread *thread,
                            const struct thread_activity *activity)
{
    uint64_t now = monotonic_ns();
    bool had_a_cpu =
        (thread->polled || thread->born_while_sampling) &&
        (activity->cpu_ns != thread->cpu_ns || activity->run_count != thread->run_count);
    sampler_note_cpu(sampler, thread, activity->cpu_ns);
    thread->run_count = activity->run_count;
    if (!had_a_cpu || (!activity->running && now < thread->next_rest_check_ns))
        return;
    /* Now and then a thread is read where it sleeps, for was_only_waking. That takes no stop. */
    if (!activity->running)
        thread->next_rest_check_ns = now + REST_CHECK_NS;
    VEC_PUSH(&sampler->wanted, thread);
}

void stop_engine_tick(struct sampler *sampler)
{
    uint64_t now = monotonic_ns();
    sampler_poll_hot(sampler, consider_thread);
    if (now >= sampler->next_sweep_ns) {
        bool swept = sampler_sweep(sampler, consider_thread);
        uint64_t pause = swept ? SWEEP_PAUSE_PER_THREAD_NS : CHECK_PAUSE_PER_THREAD_NS;
        sampler->next_sweep_ns = now + pause * sampler->cold.count;
    }
    sampler_capture_wanted(sampler, record_snapshot);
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
