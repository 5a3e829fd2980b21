#include "watch/thresholds.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "hotspot/heap/gc_counts.h"
#include "hotspot/threads/safepoint.h"
#include "report/vitals.h"

/* So long must it stay below a limit, before its episode is over. */
#define CALM_NS (5 * NS_PER_SECOND)
#define SHORTEST_LOOK_NS (10 * NS_PER_MS)

enum {
    LOOKS_PER_LIMIT = 4
};

void thresholds_learn(struct thresholds *thresholds, const struct dump *dump)
{
    size_t count = 0;
    VEC_EACH(&dump->threads, thread)
        if (count < WITNESS_COUNT && thread->thread.java_thread &&
            thread->thread.vm_state == THREAD_BLOCKED)
            thresholds->witnesses[count++] = thread->thread.java_thread;
}

uint64_t thresholds_deadline(const struct thresholds *thresholds)
{
    uint64_t step_ns = thresholds->options->pause_limit_ns / LOOKS_PER_LIMIT;
    return thresholds->looked_ns + MAX(step_ns, SHORTEST_LOOK_NS);
}

static void see_pause(struct thresholds *thresholds, uint64_t length_ns, const char *how)
{
    uint64_t limit_ns = thresholds->options->pause_limit_ns;
    if (!limit_ns || length_ns < limit_ns)
        return;
    AUTO_FREE char *summary = alloc_printf("Pause: the JVM %s %lu ms; the threshold is %lu ms", how,
                                           length_ns / NS_PER_MS, limit_ns / NS_PER_MS);
    episodes_see(thresholds->episodes, INCIDENT_PAUSE, 0, summary, monotonic_ns());
}

/* Gives 0 if there is none, and otherwise a number that differs between pauses. */
static uint64_t current_pause(const struct thresholds *thresholds, struct vm *vm)
{
    target_forget_pages(vm->target);
    bool is_paused = false;
    for (size_t i = 0; i < WITNESS_COUNT && thresholds->witnesses[i]; i++)
        is_paused |= thread_arrival(vm, thresholds->witnesses[i]) == ARRIVAL_COUNTED;
    if (!is_paused)
        return 0;
    /* Some JVMs advance the counter when a safepoint begins, and others in its midst. */
    struct safepoint_details details = safepoint_details(vm);
    return (uint64_t)(details.known ? details.counter / 2 : gc_counts_now(vm).count) + 1;
}

void thresholds_look(struct thresholds *thresholds, struct vm *vm)
{
    thresholds->looked_ns = monotonic_ns();
    uint64_t identity = vm ? current_pause(thresholds, vm) : 0;
    if (identity != thresholds->pause_identity)
        thresholds->pause_since_ns = monotonic_ns();
    /* An exit that hangs does so at a safepoint, and is an incident already. */
    else if (identity && !episodes_find(thresholds->episodes, INCIDENT_EXIT, 0))
        see_pause(thresholds, thresholds->looked_ns - thresholds->pause_since_ns,
                  "has been held at a safepoint for at least");
    thresholds->pause_identity = identity;
}

/* Of several pauses in one event, the longest is no shorter than their mean. */
void thresholds_take_event(struct thresholds *thresholds, const struct event *event)
{
    if (event->kind == EVENT_COLLECTION || event->kind == EVENT_SAFEPOINT)
        see_pause(thresholds, event->duration_ns / MAX(event->count, 1),
                  event->kind == EVENT_COLLECTION ? "was held by a collection for at least"
                                                  : "was held at a safepoint for at least");
}

static void take_cpu(struct thresholds *thresholds, const struct vitals *vitals)
{
    struct cpu_reading *readings = thresholds->cpu, oldest = readings[0];
    memmove(readings, readings + 1, (SUSTAINED_READINGS - 1) * sizeof *readings);
    readings[SUSTAINED_READINGS - 1] = (struct cpu_reading){vitals->taken_ns, vitals->cpu_ns.value};
    if (!oldest.taken_ns || vitals->cpu_ns.value < oldest.cpu_ns)
        return;
    uint64_t span_ns = vitals->taken_ns - oldest.taken_ns;
    double percent = 100.0 * (double)(vitals->cpu_ns.value - oldest.cpu_ns) / (double)span_ns;
    if (percent < thresholds->options->cpu_limit)
        return;
    AUTO_TEXT struct text summary = {0};
    text_printf(&summary, "CPU: the JVM used %.0f%% of a CPU in ", percent);
    text_add_last_span(&summary, span_ns);
    text_printf(&summary, "; the threshold is %g%%", thresholds->options->cpu_limit);
    episodes_see(thresholds->episodes, INCIDENT_CPU, 0, text_string(&summary), monotonic_ns());
}

static void take_heap(struct thresholds *thresholds, const struct usage *heap)
{
    double limit = thresholds->options->heap_limit;
    bool is_above =
        heap->limit.value && 100.0 * (double)heap->used.value >= limit * (double)heap->limit.value;
    thresholds->heap_readings =
        is_above ? MIN(thresholds->heap_readings + 1, SUSTAINED_READINGS + 1U) : 0;
    if (thresholds->heap_readings <= SUSTAINED_READINGS)
        return;
    AUTO_TEXT struct text summary = {0};
    text_add(&summary, "Heap: ");
    text_add_share(&summary, heap->used.value, heap->limit);
    text_printf(&summary, " are in use, garbage included; the threshold is %g%%", limit);
    episodes_see(thresholds->episodes, INCIDENT_HEAP, 0, text_string(&summary), monotonic_ns());
}

void thresholds_take_vitals(struct thresholds *thresholds, const struct vitals *vitals)
{
    if (thresholds->options->cpu_limit > 0 && vitals->cpu_ns.known)
        take_cpu(thresholds, vitals);
    if (thresholds->options->heap_limit > 0 && vitals->heap.used.known)
        take_heap(thresholds, &vitals->heap);
    for (enum incident_kind kind = INCIDENT_PAUSE; kind <= INCIDENT_HEAP; kind++)
        episodes_end(thresholds->episodes, kind, vitals->taken_ns - MIN(vitals->taken_ns, CALM_NS));
}
