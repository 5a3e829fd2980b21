#include "sampler/poller.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/random.h"
#include "stack/capture.h"
#include "target/proc/punctual.h"

enum {
    /* Up to this many threads, a sweep is too cheap to be worth avoiding. */
    FEW_THREADS = 100,
    /* Reading the hot threads again pays only if there are this many cold ones for each. */
    COLD_PER_HOT = 4,
    CLOCK_READINGS = 3,
    /* Where CPU time is weighed, a thread stays hot for this many times what it has used. */
    HOT_PER_CPU = 400,
};

#define HOT_FOR_NS (2 * NS_PER_SECOND)
#define RUNNING_HOT_FOR_NS (20 * NS_PER_MS)

static void schedule_tick(struct poller *poller)
{
    poller->tick_ns =
        poller->slot_ns + random_between(&poller->random, 0, poller->engine->jvm->period_ns - 1);
}

void poller_start(struct poller *poller, struct engine *engine)
{
    punctual_ask_for_short_slices();
    poller->engine = engine;
    poller->random = poller->slot_ns = monotonic_ns();
    schedule_tick(poller);
}

void poller_free(struct poller *poller)
{
    for (size_t i = 0; i < CAPTURES_AT_ONCE; i++)
        snapshot_free(&poller->snapshots[i]);
    VEC_FREE(&poller->hot);
    VEC_FREE(&poller->cold);
    VEC_FREE(&poller->wanted);
}

bool poller_take_tick(struct poller *poller)
{
    struct sampled_jvm *jvm = poller->engine->jvm;
    uint64_t now = monotonic_ns();
    if (now < poller->tick_ns)
        return false;
    poller->missed_ticks = (now - poller->tick_ns) / jvm->period_ns;
    poller->slot_ns += (poller->missed_ticks + 1) * jvm->period_ns;
    schedule_tick(poller);
    engine_count_threads(poller->engine);
    return true;
}

bool poller_begin_tick(struct poller *poller)
{
    if (!poller_take_tick(poller))
        return false;
    engine_follow_threads(poller->engine);
    return true;
}

static void keep_hot(const struct poller *poller, struct sampled_thread *thread, bool running,
                     uint64_t used_ns)
{
    uint64_t now = monotonic_ns();
    uint64_t from_ns = MAX(thread->hot_until_ns, running ? now + RUNNING_HOT_FOR_NS : now);
    uint64_t earned_ns = poller->weighs_cpu ? HOT_PER_CPU * used_ns : HOT_FOR_NS;
    thread->hot_until_ns = MIN(from_ns + earned_ns, now + HOT_FOR_NS);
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
    uint64_t used_ns = is_baseline ? 0 : activity->cpu_ns - thread->polled_cpu_ns;
    if (activity->running || used_ns)
        keep_hot(poller, thread, activity->running, used_ns);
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
    poller->hot.count = poller->cold.count = 0;
    VEC_EACH(&poller->engine->jvm->threads.threads, entry) {
        struct sampled_thread *thread = *entry;
        if (!thread->selected || thread->exited ||
            (poller->serves_perf && !is_left_to_stops(thread, now)))
            continue;
        if (now < thread->hot_until_ns || !thread->may_cool)
            VEC_PUSH(&poller->hot, thread);
        else
            VEC_PUSH(&poller->cold, thread);
    }
    VEC_EACH(&poller->hot, thread)
        poll_and_handle(poller, *thread, handle);
}

static uint64_t hot_cpu_since_polls(const struct poller *poller)
{
    uint64_t total = 0;
    uint64_t cpu_ns;
    VEC_EACH(&poller->hot, thread)
        if (live_thread_cpu(sampled_target(poller->engine->jvm), (*thread)->thread.tid, &cpu_ns))
            total += cpu_ns - (*thread)->polled_cpu_ns;
    return total;
}

static bool explains(const struct poller *poller, uint64_t process_cpu_ns)
{
    return process_cpu_ns - poller->polled_cpu_ns == poller->unexplained_cpu_ns;
}

/*
 * The kernel adds up every thread's time for this, in a small part of the time that polls take.
 * What the hot threads have used since their polls is left out, so that the two can be compared.
 */
static bool read_process_cpu(const struct poller *poller, uint64_t *cpu_ns)
{
    uint64_t ahead_ns = 0;
    for (int reading = 0; reading < CLOCK_READINGS; reading++) {
        uint64_t before_ns = ahead_ns;
        if (!live_process_cpu(sampled_target(poller->engine->jvm), cpu_ns))
            return false;
        if (explains(poller, *cpu_ns - ahead_ns) ||
            poller->hot.count * COLD_PER_HOT > poller->cold.count)
            break;
        ahead_ns = hot_cpu_since_polls(poller);
        if (ahead_ns == before_ns || explains(poller, *cpu_ns - ahead_ns))
            break;
    }
    *cpu_ns -= ahead_ns;
    return true;
}

size_t poller_sweep(struct poller *poller, poll_handler *handle)
{
    size_t cold_before = poller->cold.count;
    uint64_t cpu_ns = 0;
    bool has_clock =
        (poller->weighs_cpu || poller->engine->jvm->threads.threads.count > FEW_THREADS) &&
        read_process_cpu(poller, &cpu_ns);
    /* Those that were hot once are the likeliest to have run, and come first. */
    for (int pass = 0; pass < 2 && !(has_clock && explains(poller, cpu_ns)); pass++) {
        size_t kept = 0;
        VEC_EACH(&poller->cold, thread) {
            if ((has_clock && explains(poller, cpu_ns)) || (pass == 0 && !(*thread)->hot_until_ns))
                poller->cold.items[kept++] = *thread;
            else
                poll_and_handle(poller, *thread, handle);
        }
        poller->cold.count = kept;
    }
    poller->unexplained_cpu_ns = cpu_ns - poller->polled_cpu_ns;
    return cold_before - poller->cold.count;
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

void poller_capture(struct poller *poller, struct sampled_thread *const *threads,
                    struct snapshot *snapshots, size_t count)
{
    struct capture_request requests[CAPTURES_AT_ONCE];
    struct sample_walker *walker = &poller->engine->jvm->walker;
    if (!count)
        return;
    for (size_t i = 0; i < count; i++) {
        requests[i] = thread_capture_request(walker->inspection, &threads[i]->thread);
        requests[i].may_stop = poller->may_stop || is_left_to_stops(threads[i], monotonic_ns());
        requests[i].deadline_ns = poller->engine->jvm->end_ns;
        if (poller->reads_states)
            thread_watch_status(walker->inspection, &threads[i]->thread, &requests[i]);
    }
    capture_into_batch(walker->inspection, requests, snapshots, count);
    /* Where a stop fails, incomplete stacks from perf events are better than none. */
    for (size_t i = 0; i < count; i++)
        if (snapshots[i].method == CAPTURE_FAILED && is_left_to_stops(threads[i], monotonic_ns())) {
            threads[i]->refuses_stops = true;
            threads[i]->stops_until_ns = monotonic_ns();
        }
}

bool poller_came_too_late(const struct poller *poller, const struct snapshot *snapshot)
{
    return snapshot->method == CAPTURE_FAILED && monotonic_ns() >= poller->engine->jvm->end_ns;
}

size_t poller_capture_wanted(struct poller *poller, capture_handler *handle)
{
    struct sampled_jvm *jvm = poller->engine->jvm;
    size_t done = 0, too_late = 0;
    while (done < poller->wanted.count && monotonic_ns() < jvm->end_ns) {
        struct sampled_thread **threads = poller->wanted.items + done;
        size_t count = MIN(poller->wanted.count - done, CAPTURES_AT_ONCE);
        sample_walker_expect(&jvm->walker);
        poller_capture(poller, threads, poller->snapshots, count);
        sample_walker_advance(&jvm->walker);
        for (size_t i = 0; i < count; i++) {
            const struct snapshot *snapshot = &poller->snapshots[i];
            if (snapshot->exited)
                continue;
            if (poller_came_too_late(poller, snapshot))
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
