#include "base/clock.h"
#include "report/frame_json.h"
#include "report/profile/formats.h"

static void add_header(struct json *json, const struct profile *profile)
{
    json_number(json, "format", 1);
    json_add_target(json, &profile->jvm.target);
    json_string(json, "mode", mode_facts(profile->jvm.mode).name);
    json_string(json, "engine", profile->jvm.engine);
    text_printf(json_value(json, "rate"), "%.10g", profile->jvm.rate);
    json_number(json, "samples", (int64_t)profile->samples);
    json_number(json, "lost", (int64_t)profile->lost);
    json_number(json, "started_unix_ms", (int64_t)(profile->started_unix_ns / NS_PER_MS));
    json_number(json, "duration_ms", (int64_t)(profile->duration_ns / NS_PER_MS));
    json_number(json, "jvm_cpu_ms", (int64_t)(profile->target_cpu_ns / NS_PER_MS));
    json_number(json, "longest_pause_us", (int64_t)(profile->longest_pause_ns / NS_PER_US));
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

static void add_stack(struct json *json, const struct profile_stack *stack, bool with_pid)
{
    if (with_pid)
        json_number(json, "pid", stack->jvm->target.pid);
    json_string(json, "thread", stack->thread);
    if (stack->tid)
        json_number(json, "tid", stack->tid);
    json_number(json, "count", (int64_t)stack->count);
    json_boolean(json, "complete", !stack->incomplete_reason);
    json_string(json, "incomplete_reason", stack->incomplete_reason);
    json_begin_array(json, "frames");
    for (const struct call *call = stack->top; call; call = call->caller)
        json_number(json, NULL, call->frame);
    json_end_array(json);
}

static void begin_line(struct writer *writer, struct json *json)
{
    writer_drain(writer);
    json_space(json, "\n");
    json_begin_object(json, NULL);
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
    VEC_EACH(&report->profile->table->frames, frame) {
        begin_line(writer, &json);
        json_add_location(&json, *frame);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_space(&json, "\n");
    json_begin_array(&json, "stacks");
    VEC_EACH(&report->profile->stacks, stack) {
        begin_line(writer, &json);
        add_stack(&json, stack, has_several_jvms);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    text_add_char(json.text, '\n');
}
