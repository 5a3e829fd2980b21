#include "report/vitals.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"

enum {
    TIGHT_PERCENT = 80 /* from here on, the header names a limit that it otherwise leaves out */
};

static void add_amount(struct text *text, double amount)
{
    text_printf(text, amount < 9.95 && amount != (int)amount ? "%.1f" : "%.0f", amount);
}

void text_add_share(struct text *text, uint64_t bytes, struct figure whole)
{
    bool is_large = (whole.known ? whole.value : bytes) >= UINT64_C(10) << 30 && bytes >> 30;
    double unit = is_large ? 1 << 30 : 1 << 20;
    add_amount(text, (double)bytes / unit);
    if (whole.known) {
        text_add(text, " of ");
        add_amount(text, (double)whole.value / unit);
    }
    text_add(text, is_large ? " GB" : " MB");
}

void text_add_last_span(struct text *text, uint64_t span_ns)
{
    uint64_t ms = span_ns / NS_PER_MS;
    if (ms < 950)
        text_printf(text, "the last %" PRIu64 " ms", ms < 100 ? ms : ms / 10 * 10);
    else if (ms < 1500)
        text_add(text, "the last second");
    else
        text_printf(text, "the last %" PRIu64 " s", (ms + 500) / 1000);
}

static double percent(uint64_t part, uint64_t whole)
{
    return part < whole ? 100.0 * (double)part / (double)whole : 100;
}

void text_add_time_in_gc(struct text *text, const struct vitals_change *recent)
{
    text_printf(text, "%s%.0f%% of ", recent->gc_pause_is_sampled ? "about " : "",
                percent(recent->gc_pause_ns.value, recent->span_ns));
    text_add_last_span(text, recent->span_ns);
}

static struct text *clause(struct text *text, size_t start)
{
    text_add(text, text->length > start ? "; " : "");
    return text;
}

static void add_if_tight(struct text *text, size_t start, const char *name, struct usage usage)
{
    if (reaches(usage.used, TIGHT_PERCENT, usage.limit)) {
        text_add(clause(text, start), name);
        text_add_share(text, usage.used.value, usage.limit);
    }
}

static void add_collections(struct text *text, size_t start, const struct vitals *vitals)
{
    const struct vitals_change *recent = &vitals->recent;
    struct figure count = recent->span_ns ? recent->collections : vitals->gc.count;
    if (recent->span_ns && recent->gc_pause_ns.known) {
        text_add_time_in_gc(clause(text, start), recent);
        text_add(text, " in GC");
    } else if (vitals->gc.pause_ns.known && vitals->uptime_ns.value) {
        text_printf(clause(text, start), "%.0f%% of its uptime in GC",
                    percent(vitals->gc.pause_ns.value, vitals->uptime_ns.value));
    } else if (count.known) {
        text_printf(clause(text, start), "%" PRIu64 " collection%s%s", count.value,
                    count.value == 1 ? "" : "s", recent->span_ns ? " in " : "");
        if (recent->span_ns)
            text_add_last_span(text, recent->span_ns);
    }
}

void text_add_vitals(struct text *text, const struct vitals *vitals)
{
    size_t start = text->length;
    const struct vitals_change *recent = &vitals->recent;
    if (vitals->heap.used.known) {
        text_add(text, "heap ");
        text_add_share(text, vitals->heap.used.value, vitals->heap.limit);
    }
    add_collections(text, start, vitals);
    if (vitals->millicpus.known) {
        clause(text, start);
        if (recent->span_ns && recent->cpu_ns.known)
            text_printf(text, "%.1f of ", (double)recent->cpu_ns.value / (double)recent->span_ns);
        text_printf(text, "%g CPU%s", (double)vitals->millicpus.value / 1000,
                    vitals->millicpus.value == 1000 ? "" : "s");
    }
    add_if_tight(text, start, "metaspace ", vitals->metaspace);
    add_if_tight(text, start, "code cache ", vitals->code_cache);
    add_if_tight(text, start, "cgroup ", vitals->cgroup.memory);
    if (reaches(vitals->descriptors.used, TIGHT_PERCENT, vitals->descriptors.limit))
        text_printf(clause(text, start), "%" PRIu64 " of %" PRIu64 " descriptors",
                    vitals->descriptors.used.value, vitals->descriptors.limit.value);
}

static void add_uptime(struct text *text, uint64_t ns)
{
    uint64_t seconds = ns / NS_PER_SECOND;
    uint64_t minutes = seconds / 60;
    uint64_t hours = minutes / 60;
    if (hours >= 24)
        text_printf(text, "%" PRIu64 "d%" PRIu64 "h", hours / 24, hours % 24);
    else if (hours)
        text_printf(text, "%" PRIu64 "h%02" PRIu64 "m", hours, minutes % 60);
    else if (minutes)
        text_printf(text, "%" PRIu64 "m%02" PRIu64 "s", minutes, seconds % 60);
    else
        text_printf(text, "%" PRIu64 "s", seconds);
}

static void add_identity(struct text *text, const struct target_info *target, uint64_t unix_ns,
                         const struct vitals *vitals)
{
    text_add_printable(text, vitals->program[0] ? vitals->program : "A JVM");
    text_add(text, target->packed ? ", a pack of" : ",");
    text_add(text, target->live ? "" : " a core");
    if (target->pid)
        text_printf(text, "%s pid %d", target->live ? "" : " of", target->pid);
    if (target->java_version) {
        text_add(text, ", JDK ");
        text_add_printable(text, target->java_version);
    }
    if (vitals->uptime_ns.known) {
        text_add(text, ", up ");
        add_uptime(text, vitals->uptime_ns.value);
    }
    struct tm parts;
    char when[64];
    time_t seconds = (time_t)(unix_ns / NS_PER_SECOND);
    if (target->live && gmtime_r(&seconds, &parts) &&
        strftime(when, sizeof when, ", at %F %T UTC", &parts))
        text_add(text, when);
}

void text_add_header(struct text *text, const struct target_info *target, uint64_t unix_ns,
                     const struct vitals *vitals, struct figure threads)
{
    AUTO_TEXT struct text rest = {0};
    text_add_vitals(&rest, vitals);
    add_identity(text, target, unix_ns, vitals);
    text_add_char(text, '\n');
    if (threads.known)
        text_printf(text, "%" PRIu64 " thread%s%s", threads.value, threads.value == 1 ? "" : "s",
                    rest.length ? "; " : "");
    text_printf(text, "%s\n", text_string(&rest));
}

void text_add_dump_header(struct text *text, const struct dump *dump)
{
    size_t threads = 0;
    VEC_EACH(&dump->threads, thread)
        threads += thread->thread.tid && !thread->thread.is_virtual && !thread->exited;
    text_add_header(text, &dump->target, dump->taken_unix_ns, &dump->vitals,
                    figure_if(true, threads));
}
