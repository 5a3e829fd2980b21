#include "model/profile.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/hash.h"

static bool goes_on(const struct timed_sample *earlier, const struct timed_sample *later)
{
    return earlier->thread == later->thread && earlier->stack == later->stack &&
           earlier->state == later->state && earlier->resting == later->resting &&
           earlier->time_ns + earlier->duration_ns == later->time_ns &&
           (__uint128_t)earlier->duration_ns * later->weight ==
               (__uint128_t)later->duration_ns * earlier->weight;
}

/* A sampler and a recording cut the same samples into events differently, which must not show. */
static void add_to_timeline(struct profile *profile, const struct event *event, uint32_t stack)
{
    struct timed_sample sample = {
        event->time_ns, event->duration_ns,    event->weight, event->thread,
        stack,          (uint8_t)event->state, event->resting};
    uint64_t key =
        hash_mix(hash_mix(0, (uintptr_t)event->thread), (uint64_t)stack << 8 | sample.state);
    size_t place = event->duration_ns ? (uintptr_t)map_get(&profile->last_spans, key)
                                      : profile->timeline.count;
    if (place && goes_on(&profile->timeline.items[place - 1], &sample)) {
        profile->timeline.items[place - 1].duration_ns += sample.duration_ns;
        profile->timeline.items[place - 1].weight += sample.weight;
        return;
    }
    VEC_PUSH(&profile->timeline, sample);
    if (event->duration_ns)
        map_put(&profile->last_spans, key,
                (void *)profile->timeline.count); // NOLINT(performance-no-int-to-ptr)
}

uint32_t profile_add_stack(struct profile *profile, const struct profile_stack *stack)
{
    struct profile_stack key;
    memset(&key, 0, sizeof key);
    key.top = stack->top;
    key.incomplete_reason = stack->incomplete_reason;
    key.jvm = stack->jvm;
    key.thread = stack->thread;
    key.class_name = stack->class_name;
    key.tid = stack->tid;
    key.is_virtual = stack->is_virtual;

    uint32_t number =
        intern_number(intern_bytes(&profile->stack_keys, &key, offsetof(__typeof__(key), count)));
    if (number == profile->stacks.count)
        VEC_PUSH(&profile->stacks, key);
    profile->stacks.items[number].count += stack->count;
    profile->stacks.items[number].weight += stack->weight;
    profile->stacks.items[number].released += stack->released;
    profile->samples += stack->count;
    profile->weight += stack->weight;
    return number;
}

static void add_sample(struct profile *profile, const struct event *event)
{
    struct profile_stack stack = {
        .top = event->stack->top,
        .incomplete_reason = event->stack->incomplete_reason,
        .jvm = event->jvm,
        .thread = event->thread->name,
        .class_name = event->class_name,
        .is_virtual = profile->detail.by_thread && event->thread->is_virtual,
        .count = event->count,
        .weight = event->weight,
        .released = event->released,
    };
    if (profile->detail.by_thread)
        stack.tid = event->thread->tid && !profile->detail.comparable ? event->thread->tid : NO_TID;
    uint32_t number = profile_add_stack(profile, &stack);
    if (profile->detail.keeps_times && !event->released)
        add_to_timeline(profile, event, number);
}

static void blame_holder(struct profile *profile, struct event wait)
{
    static const struct stack_trace unrecorded = {NULL, "the lock's holder was not recorded"};
    wait.thread = wait.holder ? wait.holder : wait.thread;
    wait.stack = wait.holder_stack ? wait.holder_stack : &unrecorded;
    add_sample(profile, &wait);
}

static void add_pause(struct profile *profile, struct pause_total *total, const struct event *event)
{
    total->count += event->count;
    total->total_ns += event->duration_ns;
    if (event->count <= 1)
        total->longest_ns = MAX(total->longest_ns, event->duration_ns);
    if (profile->detail.keeps_times)
        VEC_PUSH(&profile->pauses, *event);
}

static void note_jvm(struct profile *profile, const struct jvm_info *jvm)
{
    for (size_t i = profile->jvms.count; i-- > 0;)
        if (profile->jvms.items[i] == jvm)
            return;
    VEC_PUSH(&profile->jvms, jvm);
    profile->jvm = *jvm;
}

/* JVMs that run at once have intervals that overlap. */
static void add_interval(struct profile *profile, const struct event *event)
{
    uint64_t end_ns = event->time_ns + event->duration_ns;
    if (!profile->jvms.count || event->time_ns < profile->started_unix_ns)
        profile->started_unix_ns = event->time_ns;
    if (end_ns > profile->ended_unix_ns) {
        profile->duration_ns += end_ns - MAX(event->time_ns, profile->ended_unix_ns);
        profile->ended_unix_ns = end_ns;
    }
    note_jvm(profile, event->jvm);
    profile->virtual_passes += event->virtual_passes;
    profile->cost_ns += event->cost_ns;
    profile->paused_ns += event->paused_ns;
    profile->target_cpu_ns += event->cpu_ns;
    profile->longest_pause_ns = MAX(profile->longest_pause_ns, event->longest_pause_ns);
}

void profile_add(struct profile *profile, const struct event *event)
{
    if (event->kind == EVENT_SAMPLE && profile->detail.blames)
        blame_holder(profile, *event);
    else if (event->kind == EVENT_SAMPLE)
        add_sample(profile, event);
    else if (event->kind == EVENT_LOST)
        profile->lost += event->count;
    else if (event->kind == EVENT_INTERVAL)
        add_interval(profile, event);
    else
        add_pause(profile,
                  event->kind == EVENT_COLLECTION ? &profile->collections : &profile->safepoints,
                  event);
}

uint64_t profile_period_ns(const struct profile *profile)
{
    return profile->jvm.rate > 0 ? (uint64_t)((double)NS_PER_SECOND / profile->jvm.rate) : 0;
}

double profile_virtual_rate(const struct profile *profile)
{
    return (double)profile->virtual_passes * (double)NS_PER_SECOND /
           (double)MAX(profile->duration_ns, 1);
}

void profile_clear(struct profile *profile)
{
    VEC_FREE(&profile->stacks);
    VEC_FREE(&profile->jvms);
    VEC_FREE(&profile->timeline);
    VEC_FREE(&profile->pauses);
    map_free(&profile->last_spans);
    intern_free(&profile->stack_keys);
    *profile = (struct profile){.table = profile->table, .detail = profile->detail};
}
