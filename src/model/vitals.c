#include "model/vitals.h"

#include "base/clock.h"

/* Stopping takes a thread a moment, which can tip user and system time over a clock tick each. */
#define CPU_OF_STOPPED_NS (20 * NS_PER_MS)

static struct figure growth(struct figure now, struct figure before)
{
    return figure_if(now.known && before.known && now.value >= before.value,
                     now.value - before.value);
}

/* The length of a pause that is under way is an estimate, so the sum can step back a little. */
static struct figure part_of_span(struct figure now, struct figure before, uint64_t span_ns)
{
    uint64_t part = growth(now, before).value;
    return figure_if(now.known && before.known, part < span_ns ? part : span_ns);
}

void vitals_compare(struct vitals *now, const struct vitals *before)
{
    uint64_t span_ns = now->taken_ns - before->taken_ns;
    now->recent = (struct vitals_change){
        .span_ns = span_ns,
        .cpu_ns = growth(now->cpu_ns, before->cpu_ns),
        .gc_pause_ns = part_of_span(now->gc.pause_ns, before->gc.pause_ns, span_ns),
        .safepoint_ns = part_of_span(now->safepoint_ns, before->safepoint_ns, span_ns),
        .collections = growth(now->gc.count, before->gc.count),
        .full_collections = growth(now->gc.full_count, before->gc.full_count),
        .periods = growth(now->cgroup.periods, before->cgroup.periods),
        .throttled_periods =
            growth(now->cgroup.throttled_periods, before->cgroup.throttled_periods),
        .throttled_ns = growth(now->cgroup.throttled_ns, before->cgroup.throttled_ns),
    };
    if (now->stopped_by == before->stopped_by && now->recent.cpu_ns.value <= CPU_OF_STOPPED_NS)
        now->recent.stopped_by = now->stopped_by;
    if (!now->recent.gc_pause_ns.known && now->recent.collections.known &&
        !now->recent.collections.value && now->gc.in_pause == before->gc.in_pause)
        now->recent.gc_pause_ns = figure_if(true, now->gc.in_pause ? span_ns : 0);
}
