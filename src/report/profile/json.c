#include "base/cleanup.h"
#include "base/clock.h"
#include "report/frame_json.h"
#include "report/profile/caption.h"
#include "report/profile/formats.h"

static void add_pauses(struct json *json, const char *key, struct pause_total total)
{
    json_begin_object(json, key);
    json_number(json, "count", (int64_t)total.count);
    json_number(json, "total_us", (int64_t)(total.total_ns / NS_PER_US));
    json_number(json, "longest_us", (int64_t)(total.longest_ns / NS_PER_US));
    json_end_object(json);
}

static void add_header(struct json *json, const struct profile *profile)
{
    json_number(json, "format", 1);
    json_add_target(json, &profile->jvm.target);
    json_string(json, "mode", mode_facts(profile->jvm.mode).name);
    json_string(json, "engine", profile->jvm.engine);
    if (timer_rate(&profile->jvm) > 0)
        text_printf(json_value(json, "rate"), "%.10g", profile->jvm.rate);
    if (profile->virtual_passes)
        text_printf(json_value(json, "virtual_rate"), "%.3g", profile_virtual_rate(profile));
    json_string(json, "unit", mode_unit_name(profile->jvm.mode));
    if (profile->jvm.mode == MODE_ALLOC)
        json_boolean(json, "approximate", caption_is_approximate(profile));
    if (profile->jvm.mode == MODE_LOCK)
        json_boolean(json, "blame", profile->detail.blames);
    json_number(json, "samples", (int64_t)profile->samples);
    json_number(json, "lost", (int64_t)profile->lost);
    if (!profile->started_unix_ns) /* collapsed stacks have no times */
        return;
    json_number(json, "started_unix_ms", (int64_t)(profile->started_unix_ns / NS_PER_MS));
    json_number(json, "duration_ms", (int64_t)(profile->duration_ns / NS_PER_MS));
    if (!profile->jvm.engine) /* and other recorders none of the rest */
        return;
    json_number(json, "jvm_cpu_ms", (int64_t)(profile->target_cpu_ns / NS_PER_MS));
    json_number(json, "longest_pause_us", (int64_t)(profile->longest_pause_ns / NS_PER_US));
    if (profile->jvm.mode == MODE_ALLOC && !profile->jvm.approximate) {
        json_number(json, "cost_us", (int64_t)(profile->cost_ns / NS_PER_US));
        json_number(json, "paused_ms", (int64_t)(profile->paused_ns / NS_PER_MS));
    }
    if (!profile->jvm.blind_to_pauses) {
        add_pauses(json, "collections", profile->collections);
        add_pauses(json, "safepoints", profile->safepoints);
    }
}

static void add_jvms(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "jvms");
    VEC_EACH(&profile->jvms, jvm) {
        json_begin_object(json, NULL);
        json_string(json, "title", (*jvm)->title);
        json_add_target(json, &(*jvm)->target);
        json_string(json, "engine", (*jvm)->engine);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_stack(struct json *json, const struct profile_stack *stack, bool with_pid,
                      const uint32_t *places)
{
    if (with_pid)
        json_number(json, "pid", stack->jvm->target.pid);
    json_string(json, "thread", stack->thread);
    if (stack->tid > 0)
        json_number(json, "tid", stack->tid);
    json_number(json, "count", (int64_t)stack->count);
    json_number(json, "weight", (int64_t)stack->weight);
    json_string(json, stack->jvm->mode == MODE_RSS ? "region" : "class", stack->class_name);
    if (stack->jvm->mode == MODE_RSS)
        json_number(json, "resident", (int64_t)resident_bytes(stack));
    json_boolean(json, "complete", !stack->incomplete_reason);
    json_string(json, "incomplete_reason", stack->incomplete_reason);
    json_begin_array(json, "frames");
    for (const struct call *call = stack->top; call; call = call->caller)
        json_number(json, NULL, places[call->frame] - 1);
    json_end_array(json);
}

static void begin_line(struct writer *writer, struct json *json)
{
    writer_drain(writer);
    json_space(json, "\n");
    json_begin_object(json, NULL);
}

/* Only those in use, in order of use. Gives each of the table's its place, from 1. */
static uint32_t *add_frames(struct writer *writer, struct json *json, const struct profile *profile)
{
    uint32_t *places = alloc_zeroed(profile->table->frames.count + 1, sizeof *places), count = 0;
    VEC_EACH(&profile->stacks, stack) {
        for (const struct call *call = stack->top; call; call = call->caller) {
            if (places[call->frame])
                continue;
            places[call->frame] = ++count;
            begin_line(writer, json);
            json_add_location(json, profile->table->frames.items[call->frame]);
            json_end_object(json);
        }
    }
    return places;
}

void report_profile_json(struct writer *writer, const struct profile_report *report)
{
    struct json json = {.text = &writer->text};
    json_begin_object(&json, NULL);
    add_header(&json, report->profile);
    bool has_several_jvms = report->profile->jvms.count > 1;
    if (has_several_jvms)
        add_jvms(&json, report->profile);
    json_space(&json, "\n");
    json_begin_array(&json, "frames");
    AUTO_FREE uint32_t *places = add_frames(writer, &json, report->profile);
    json_end_array(&json);
    json_space(&json, "\n");
    json_begin_array(&json, "stacks");
    VEC_EACH(&report->profile->stacks, stack) {
        begin_line(writer, &json);
        add_stack(&json, stack, has_several_jvms, places);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    text_add_char(json.text, '\n');
}
