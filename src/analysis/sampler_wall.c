/* Wall mode: every thread at every tick. One that has not run keeps its stack, at no cost to it. */
#include "analysis/sampler_engines.h"

static void owe_running_sample(struct sampler *sampler, struct sampled_thread *thread)
{
    thread->owed++;
    if (!thread->source)
        perf_engine_cover(sampler, thread);
}

static void record_queue(struct sampler *sampler)
{
    struct capture_queue *queue = &sampler->queue;
    struct recorder *recorder = &sampler->recorder;
    sampler_capture_queue(sampler);
    for (size_t i = 0; i < queue->count; i++) {
        struct sampled_thread *thread = queue->threads[i];
        const struct snapshot *snapshot = &queue->snapshots[i];
        if (snapshot->exited)
            continue;
        if (snapshot->method == CAPTURE_FAILED && sampler->perf) {
            owe_running_sample(sampler, thread);
        } else if (recorder_walk(recorder, thread, snapshot, false)) {
            struct profile_stack *stack = recorder_enter(recorder, thread, NULL, 0);
            profile_count(recorder->profile, stack, 1);
            if (snapshot->method != CAPTURE_FAILED)
                thread->resting_stack = stack;
        } else {
            recorder->profile->lost++;
        }
    }
    queue->count = 0;
}

static void sample_thread(struct sampler *sampler, struct sampled_thread *thread, uint64_t missed)
{
    struct profile *profile = sampler->recorder.profile;
    struct thread_activity activity;
    if (!sampler_poll(sampler, thread, &activity))
        return;
    if (!activity.ran && thread->resting_stack) {
        profile_count(profile, thread->resting_stack, missed + 1);
        return;
    }

    if (thread->polled)
        profile->lost += missed;
    thread->polled = true;
    thread->resting_stack = NULL;
    if (activity.running && sampler->perf) {
        owe_running_sample(sampler, thread);
        return;
    }
    sampler->queue.threads[sampler->queue.count++] = thread;
    if (sampler->queue.count == CAPTURES_AT_ONCE)
        record_queue(sampler);
}

void wall_engine_tick(struct sampler *sampler, uint64_t missed)
{
    VEC_EACH(&sampler->roster.threads, thread)
        if ((*thread)->selected && !(*thread)->exited)
            sample_thread(sampler, *thread, missed);
    if (sampler->queue.count)
        record_queue(sampler);
}

void wall_engine_settle(struct sampler *sampler, struct sampled_thread *thread)
{
    if (thread->running_stack)
        profile_count(sampler->recorder.profile, thread->running_stack, thread->owed);
    else
        sampler->recorder.profile->lost += thread->owed;
    thread->owed = 0;
}
