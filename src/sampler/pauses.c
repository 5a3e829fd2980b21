#include "sampler/pauses.h"

#include <sys/param.h>

#include "base/clock.h"
#include "hotspot/gc/counters.h"

/* Pauses between two polls make one event, so polls are frequent while that is likely. */
#define BUSY_INTERVAL_NS (20 * NS_PER_MS)
#define BUSY_FOR_NS NS_PER_SECOND

void pause_poller_start(struct pause_poller *poller, const struct sampled_jvm *jvm)
{
    struct vm *vm = jvm->walker.inspection->vm;
    *poller = (struct pause_poller){.polled_ns = monotonic_ns()};
    uint64_t address = vm ? read_counters(vm, &poller->last) : 0;
    if (!address || !poller->last.safepoint_time_at)
        return;
    poller->watched = address + poller->last.safepoint_time_at;
    poller->collector_origin_ns =
        (uint64_t)poller->last.started_unix_ms * NS_PER_MS - jvm->unix_offset_ns;
}

/* The time in which pauses are known to have ended. */
struct window {
    uint64_t from_ns, to_ns;
};

/* Each pause that would end outside its window corrects the origin, which so gets better. */
static void emit_pause(const struct sampled_jvm *jvm, struct event pause, uint64_t *origin_ns,
                       int64_t end, struct window window)
{
    uint64_t end_ns = *origin_ns ? *origin_ns + (uint64_t)end : window.to_ns;
    end_ns = MIN(MAX(end_ns, window.from_ns), window.to_ns);
    *origin_ns = end_ns - (uint64_t)end;
    pause.time_ns = end_ns - pause.duration_ns;
    /* The counters are the target's, and so could hold anything. */
    if (pause.duration_ns && pause.duration_ns <= end_ns && pause.count <= UINT32_MAX)
        emit_event(jvm, pause);
}

static int64_t finished(const struct perf_collector *collector)
{
    return collector->count - (collector->last_entry > collector->last_exit);
}

/* The JVM keeps only the last collection's cause, and forgets that when the next begins. */
static bool ended_last(const struct perf_data *data, const struct perf_collector *collector)
{
    for (size_t i = 0; i < PERF_COLLECTORS; i++)
        if (data->collectors[i].last_exit > collector->last_exit)
            return false;
    return true;
}

static uint64_t growth(int64_t before, int64_t now)
{
    return before >= 0 && now > before ? (uint64_t)(now - before) : 0;
}

void pause_poller_poll(struct pause_poller *poller, const struct sampled_jvm *jvm)
{
    struct window window = {.from_ns = poller->polled_ns};
    const struct perf_data *last = &poller->last;
    struct perf_data now;
    poller->polled_ns = monotonic_ns();
    if (!poller->watched ||
        !target_read(sampled_target(jvm), poller->watched, &now.safepoint_time,
                     sizeof now.safepoint_time) ||
        now.safepoint_time == last->safepoint_time ||
        !read_counters(jvm->walker.inspection->vm, &now) || now.safepoint_time < 0)
        return;
    window.to_ns = monotonic_ns();
    struct event safepoints = {EVENT_SAFEPOINT,
                               .duration_ns = growth(last->safepoint_time, now.safepoint_time),
                               .count = growth(last->safepoints, now.safepoints)};
    int64_t end = (int64_t)((uint64_t)now.application_time + (uint64_t)now.safepoint_time);
    emit_pause(jvm, safepoints, &poller->safepoint_origin_ns, end, window);

    if (safepoints.count > 1)
        poller->busy_ns = window.to_ns;
    window.from_ns -= MIN(window.from_ns, safepoints.duration_ns);
    for (size_t i = 0; i < PERF_COLLECTORS; i++) {
        const struct perf_collector *was = &last->collectors[i], *is = &now.collectors[i];
        struct event collections = {EVENT_COLLECTION, .duration_ns = growth(was->time, is->time),
                                    .count = growth(finished(was), finished(is))};
        if (!collections.duration_ns || !collector_counts_pauses(is))
            continue;
        poller->busy_ns = window.to_ns;
        collections.collector = stack_table_string(jvm->options.table, is->name);
        if (collections.count == 1 && now.last_cause[0] && ended_last(&now, is))
            collections.cause = stack_table_string(jvm->options.table, now.last_cause);
        emit_pause(jvm, collections, &poller->collector_origin_ns, is->last_exit, window);
    }
    poller->last = now;
}

uint64_t pause_poller_due_ns(const struct pause_poller *poller)
{
    return poller->polled_ns < poller->busy_ns + BUSY_FOR_NS ? poller->polled_ns + BUSY_INTERVAL_NS
                                                             : UINT64_MAX;
}
