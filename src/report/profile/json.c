#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "report/frame_json.h"
#include "report/profile/formats.h"

static void add_header(struct text *text, const struct profile_report *report)
{
    const struct profile *profile = report->profile;
    struct target_info target = inspection_info(report->inspection);
    text_add(text, "{\"format\":1,");
    json_add_target(&(struct json){.text = text}, &target);
    text_printf(text, ",\"mode\":\"%s\",\"engine\":\"%s\",\"rate\":%.10g",
                profile->wall ? "wall" : "cpu", profile->engine, profile->rate);
    text_printf(text, ",\"samples\":%" PRIu64 ",\"lost\":%" PRIu64, profile->samples,
                profile->lost);
    text_printf(text, ",\"started_unix_ms\":%" PRIu64 ",\"duration_ms\":%" PRIu64,
                profile->started_unix_ns / NS_PER_MS, profile->duration_ns / NS_PER_MS);
    text_printf(text, ",\"jvm_cpu_ms\":%" PRIu64 ",\"longest_pause_us\":%" PRIu64,
                profile->target_cpu_ns / NS_PER_MS, profile->longest_pause_ns / NS_PER_US);
}

static void add_stack(struct text *text, const struct profile_stack *stack)
{
    text_add(text, "{\"thread\":");
    text_add_json(text, stack->thread);
    if (stack->tid)
        text_printf(text, ",\"tid\":%d", (int)stack->tid);
    text_printf(text, ",\"count\":%" PRIu64 ",\"complete\":%s", stack->count,
                stack->incomplete_reason ? "false" : "true");
    if (stack->incomplete_reason) {
        text_add(text, ",\"incomplete_reason\":");
        text_add_json(text, stack->incomplete_reason);
    }
    text_add(text, ",\"frames\":[");
    for (const struct profile_call *call = stack->top; call; call = call->caller) {
        text_add_decimal(text, call->frame);
        if (call->caller)
            text_add_char(text, ',');
    }
    text_add(text, "]}");
}

void report_profile_json(struct writer *writer, const struct profile_report *report)
{
    struct text *text = &writer->text;
    add_header(text, report);

    text_add(text, ",\n\"frames\":[");
    const char *separator = "\n";
    VEC_EACH(&report->profile->frames, frame) {
        text_add(text, separator);
        text_add_char(text, '{');
        json_add_location(&(struct json){.text = text}, *frame);
        text_add_char(text, '}');
        writer_drain(writer);
        separator = ",\n";
    }

    text_add(text, "],\n\"stacks\":[");
    separator = "\n";
    VEC_EACH(&report->profile->stacks, stack) {
        if ((*stack)->count) {
            text_add(text, separator);
            add_stack(text, *stack);
            writer_drain(writer);
            separator = ",\n";
        }
    }
    text_add(text, "]}\n");
}
