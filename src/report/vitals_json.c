#include "base/clock.h"
#include "report/vitals.h"

void json_add_figure(struct json *json, const char *key, struct figure figure)
{
    if (figure.known)
        json_number(json, key, (int64_t)figure.value);
}

static void add_thousandths(struct json *json, const char *key, bool known, uint64_t thousandths)
{
    if (known)
        text_printf(json_value(json, key), "%lu.%03lu", thousandths / 1000, thousandths % 1000);
}

static void add_ms(struct json *json, const char *key, struct figure ns)
{
    add_thousandths(json, key, ns.known, ns.value / NS_PER_US);
}

/* Leaves the object open. */
static void begin_usage(struct json *json, const char *key, const struct usage *usage)
{
    json_begin_object(json, key);
    json_add_figure(json, "used", usage->used);
    json_add_figure(json, "committed", usage->committed);
    json_add_figure(json, "limit", usage->limit);
}

static void add_usage(struct json *json, const char *key, const struct usage *usage)
{
    if (usage->used.known || usage->limit.known) {
        begin_usage(json, key, usage);
        json_end_object(json);
    }
}

static void add_memory(struct json *json, const struct vitals *vitals)
{
    static const char *const activities[] = {
        [COMPILING_ON] = "on", [COMPILING_PAUSED] = "paused", [COMPILING_OFF] = "off"};
    begin_usage(json, "heap", &vitals->heap);
    json_add_figure(json, "used_after_marking", vitals->gc.used_after);
    add_usage(json, "old_generation", &vitals->old_generation);
    json_end_object(json);
    begin_usage(json, "metaspace", &vitals->metaspace);
    add_usage(json, "class_space", &vitals->class_space);
    json_mark(json, "as_of_last_collection", vitals->metaspace_is_stale);
    json_end_object(json);
    begin_usage(json, "code_cache", &vitals->code_cache);
    json_string(json, "compiling", activities[vitals->compiling]);
    json_end_object(json);
    json_mark(json, "threw_out_of_memory", vitals->threw_out_of_memory);
    json_add_figure(json, "resident", vitals->resident);
}

static void add_pauses(struct json *json, const struct vitals *vitals)
{
    const struct gc_vitals *gc = &vitals->gc;
    json_begin_object(json, "gc");
    json_string(json, "collector", gc->collector);
    json_add_figure(json, "collections", gc->count);
    json_add_figure(json, "full_collections", gc->full_count);
    add_ms(json, "pause_ms", gc->pause_ns);
    json_string(json, "last_cause", gc->last_cause[0] ? gc->last_cause : NULL);
    json_mark(json, "in_pause", gc->in_pause);
    json_end_object(json);
    json_begin_object(json, "safepoints");
    json_add_figure(json, "count", vitals->safepoints);
    add_ms(json, "time_ms", vitals->safepoint_ns);
    json_end_object(json);
}

static void add_cgroup(struct json *json, const struct cgroup_vitals *cgroup)
{
    json_begin_object(json, "cgroup");
    add_usage(json, "memory", &cgroup->memory);
    add_thousandths(json, "cpu_quota", cgroup->quota_millicpus.known,
                    cgroup->quota_millicpus.value);
    json_add_figure(json, "periods", cgroup->periods);
    json_add_figure(json, "throttled_periods", cgroup->throttled_periods);
    add_ms(json, "throttled_ms", cgroup->throttled_ns);
    json_end_object(json);
}

static void add_recent(struct json *json, const struct vitals_change *recent)
{
    json_begin_object(json, "watched");
    add_ms(json, "span_ms", figure_if(true, recent->span_ns));
    add_ms(json, "cpu_ms", recent->cpu_ns);
    json_add_figure(json, "collections", recent->collections);
    json_add_figure(json, "full_collections", recent->full_collections);
    add_ms(json, "gc_pause_ms", recent->gc_pause_ns);
    json_mark(json, "gc_pause_sampled", recent->gc_pause_is_sampled);
    add_ms(json, "safepoint_ms", recent->safepoint_ns);
    json_add_figure(json, "periods", recent->periods);
    json_add_figure(json, "throttled_periods", recent->throttled_periods);
    add_ms(json, "throttled_ms", recent->throttled_ns);
    json_end_object(json);
}

void json_add_vitals(struct json *json, const struct vitals *vitals)
{
    json_begin_object(json, "vitals");
    json_string(json, "program", vitals->program[0] ? vitals->program : NULL);
    add_ms(json, "uptime_ms", vitals->uptime_ns);
    json_add_figure(json, "threads", vitals->threads);
    add_memory(json, vitals);
    add_pauses(json, vitals);
    add_ms(json, "cpu_ms", vitals->cpu_ns);
    add_thousandths(json, "cpus", vitals->millicpus.known, vitals->millicpus.value);
    add_usage(json, "descriptors", &vitals->descriptors);
    add_cgroup(json, &vitals->cgroup);
    if (vitals->recent.span_ns)
        add_recent(json, &vitals->recent);
    json_end_object(json);
}
