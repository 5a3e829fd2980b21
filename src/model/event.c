#include "model/event.h"

#include <sys/param.h>

/* Rounding up puts the first of several samples at the start, and makes the parts add up. */
static uint64_t part_before(const struct event *event, uint64_t whole, uint64_t time_ns)
{
    __uint128_t scaled = (__uint128_t)whole * (time_ns - event->time_ns);
    return (uint64_t)((scaled + event->duration_ns - 1) / event->duration_ns);
}

bool event_clip(struct event *event, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t end_ns = event->time_ns + event->duration_ns;
    if (event->time_ns >= from_ns && event->time_ns < to_ns && end_ns <= to_ns)
        return true;
    from_ns = MAX(from_ns, event->time_ns);
    to_ns = MIN(to_ns, end_ns);
    if (from_ns >= to_ns)
        return false;
    uint64_t *amounts[] = {&event->count,          &event->weight,  &event->cpu_ns,
                           &event->virtual_passes, &event->cost_ns, &event->paused_ns};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        *amounts[i] =
            part_before(event, *amounts[i], to_ns) - part_before(event, *amounts[i], from_ns);
    event->time_ns = from_ns;
    event->duration_ns = to_ns - from_ns;
    return event->count || event->weight || event->kind != EVENT_SAMPLE;
}
