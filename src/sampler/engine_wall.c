/* Wall mode: every thread at every tick. One that has not run keeps its stack, at no cost to it. */
#include "sampler/engine.h"

static void owe_running_sample(struct sampler *sampler, struct sampled_thread *thread)
{
    thread->owed++;
    if (!thread->source)
        perf_engine_cover(sampler, thread);
}

static void record_snapshot(struct sampler *sampler, struct sampled_thread *thread,
                            const struct snapshot *snapshot)
{
    struct recorder *recorder = &sampler->recorder;
    if (snapshot->method == CAPTURE_FAILED && sampler->perf) {
        owe_running_sample(sampler, thread);
    } else if (recorder_walk(recorder, thread, snapshot)) {
        struct profile_stack *stack = recorder_enter(recorder, thread, snapshot, NULL, 0);
        profile_count(recorder->profile, stack, 1);
        if (snapshot->method != CAPTURE_FAILED)
            thread->resting_stack = stack;
    } else {
        recorder->profile->lost++;
    }
}

static void repeat_resting_stack(struct sampler *sampler, const struct sampled_thread *thread)
{
    profile_count(sampler->recorder.profile, thread->resting_stack, sampler->missed_ticks + 1);
}

static void sample_thread(struct sampler *sampler, struct sampled_thread *thread,
                          const struct thread_activity *activity)
{
    if (!activity->ran && thread->resting_stack) {
        repeat_resting_stack(sampler, thread);
        return;
    }

    if (thread->polled)
        sampler->recorder.profile->lost += sampler->missed_ticks;
    thread->polled = true;
    thread->resting_stack = NULL;
    if (activity->running && sampler->perf)
        owe_running_sample(sampler, thread);
    else
        VEC_PUSH(&sampler->wanted, thread);
}

void wall_engine_tick(struct sampler *sampler)
{
    sampler_poll_hot(sampler, sample_thread);
    if (!sampler_sweep(sampler, sample_thread))
        VEC_EACH(&sampler->cold, thread)
            repeat_resting_stack(sampler, *thread);
    sampler_capture_wanted(sampler, record_snapshot);
}

void wall_engine_settle(struct sampler *sampler, struct sampled_thread *thread)
{
    if (thread->running_stack)
        profile_count(sampler->recorder.profile, thread->running_stack, thread->owed);
    else
        sampler->recorder.profile->lost += thread->owed;
    thread->owed = 0;
}
