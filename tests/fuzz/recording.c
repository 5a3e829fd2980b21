/* The files that `jpns report` reads, and the reports of whatever they give. */
#include "fuzz.h"

#include "recording/collapsed_reader.h"
#include "recording/jfr_reader.h"
#include "report/profile/formats.h"

static void fold(void *profile, const struct event *event)
{
    struct event part = *event;
    FUZZ_CHECK(event->jvm && (event->kind != EVENT_SAMPLE || (event->thread && event->stack)));
    if (event_clip(&part, 0, event->time_ns + event->duration_ns / 2 + 1))
        profile_add(profile, &part);
}

FUZZ_TARGET(recording)
{
    static void (*const writers[])(struct writer *, const struct profile_report *) = {
        report_profile_text,       report_profile_json, report_profile_svg,
        report_profile_pprof,      report_profile_html, report_profile_collapsed,
        report_profile_speedscope,
    };
    struct stack_table table = {0};
    struct profile profile = {.table = &table, .detail = {.by_thread = true, .keeps_times = true}};
    struct recording_input recording = {input, "name", &table, .sink = {fold, &profile}};
    struct error error;
    uint64_t start_ns, end_ns;
    bool read = jfr_time_span(input, &start_ns, &end_ns)
                    ? jfr_read(&recording, &error)
                    : collapsed_read(&recording, MODE_CPU, &error);
    struct writer writer = {.descriptor = -1};
    if (read && profile.jvms.count)
        writers[input.size % COUNT_OF(writers)](&writer,
                                                &(struct profile_report){.profile = &profile});
    writer_free(&writer);
    profile_clear(&profile);
    stack_table_clear(&table);
}
