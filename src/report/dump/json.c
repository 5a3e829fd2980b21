#include "report/dump/json.h"

#include "base/clock.h"
#include "report/dump/locals.h"
#include "report/dump/locks_json.h"
#include "report/dump/order.h"
#include "report/dump/site_cache.h"
#include "report/dump/virtual.h"
#include "report/frame_json.h"

struct report {
    struct writer *writer;
    const struct dump *dump;
    struct dump_order order;
    struct site_cache cache;
};

static void add_finding(struct report *report, const struct finding *finding)
{
    static const char *const kinds[] = {
        [FINDING_CRASH] = "crash",
        [FINDING_DEADLOCK] = "deadlock",
        [FINDING_SAFEPOINT] = "safepoint",
    };
    struct text *text = &report->writer->text;
    text_printf(text, "\n{\"kind\":\"%s\",\"threads\":[", kinds[finding->kind]);
    for (size_t i = 0; i < finding->thread_count; i++)
        text_printf(text, "%s%zu", i ? "," : "", report->order.positions[finding->threads[i]]);
    text_add_char(text, ']');
    AUTO_TEXT struct text lines = {0};
    for (size_t i = 0; i < finding->line_count; i++)
        text_printf(&lines, "%s%s", i ? "\n" : "", finding->lines[i]);
    json_add_string(text, "text", text_string(&lines));
    if (finding->kind == FINDING_SAFEPOINT)
        json_add_boolean(text, "confirmed", !finding->unconfirmed);
    json_add_string(text, "signal", finding->signal);
    if (finding->has_address)
        json_add_address(text, "address", finding->address);
    text_add_char(text, '}');
}

static void render_site(struct text *text, const struct site *site, const void *context)
{
    (void)context;
    for (size_t i = 0; i < site->count; i++) {
        text_add(text, i ? ",\n {" : "\n {");
        json_add_location(text, &site->locations[i]);
        text_add_char(text, '}');
    }
}

/* Frames that carry something of this thread's own cannot come from the cache. */
static void add_own_site(struct report *report, const struct dump_thread *thread, size_t frame)
{
    struct text *text = &report->writer->text;
    const struct site *site = thread->sites[frame];
    for (size_t i = 0; i < site->count; i++) {
        text_add(text, i ? ",\n {" : "\n {");
        json_add_location(text, &site->locations[i]);
        if (i == 0 && thread->frames[frame].flags & FRAME_AFTER_GAP)
            json_add_boolean(text, "after_gap", true);
        json_add_location_locks(text, thread, frame, i);
        json_add_locals(text, thread, frame, i);
        text_add_char(text, '}');
    }
}

static void write_frames(struct report *report, const struct dump_thread *thread)
{
    struct text *text = &report->writer->text;
    size_t next_lock = 0;
    json_add_key(text, "frames");
    text_add_char(text, '[');
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (i)
            text_add_char(text, ',');
        if (thread->frames[i].flags & FRAME_AFTER_GAP || thread->locals ||
            frame_has_locks(&thread->locks, i, &next_lock))
            add_own_site(report, thread, i);
        else
            text_add_cached_site(text, &report->cache, thread->sites[i]);
        writer_drain(report->writer);
    }
    text_add_char(text, ']');
}

static void add_identity(struct text *text, const struct thread *thread)
{
    json_add_string(text, "name", thread->name);
    if (thread->tid) {
        json_add_number(text, "tid", thread->tid);
        json_add_number(text, "nid", thread->nid);
    }
    if (thread->object) {
        json_add_number(text, "java_id", thread->java_id);
        json_add_boolean(text, "daemon", thread->daemon);
        json_add_boolean(text, "virtual", thread->is_virtual);
    }
    json_add_string(text, "state", thread->state);
    json_add_string(text, "vm_state", thread->vm_state);
}

static void write_thread(struct report *report, size_t position)
{
    struct text *text = &report->writer->text;
    const struct shown_thread *shown = &report->order.shown.items[position];
    const struct dump_thread *thread = shown->thread;
    text_add_char(text, '\n');
    size_t start = text->length;
    add_identity(text, &thread->thread);
    if (thread->cpu_known)
        text_printf(text, ",\"cpu_ms\":%lu.%03lu", thread->cpu_ns / NS_PER_MS,
                    thread->cpu_ns % NS_PER_MS / NS_PER_US);
    json_add_mount(text, report->dump, thread);
    json_add_wait(text, report->dump, &report->order, thread);
    json_add_thread_locks(text, thread, shown->leader != position);
    json_add_boolean(text, "complete", !thread->incomplete_reason);
    json_add_string(text, "incomplete_reason", thread->incomplete_reason);
    text->data[start] = '{'; /* in place of the first key's comma */
    if (shown->leader == position)
        write_frames(report, thread);
    else
        json_add_number(text, "same_stack_as", (int64_t)shown->leader);
    text_add_char(text, '}');
    writer_drain(report->writer);
}

void write_dump_json(struct writer *writer, const struct dump *dump, bool group)
{
    struct text *text = &writer->text;
    struct report report = {.writer = writer, .dump = dump, .cache = {.render = render_site}};
    dump_order_init(&report.order, dump, group);
    text_add(text, "{\"format\":1,\"target\":");
    json_add_target(text, dump->inspection);
    text_add(text, ",\n\"findings\":[");
    for (size_t i = 0; i < dump->findings.count; i++) {
        text_add(text, i ? "," : "");
        add_finding(&report, &dump->findings.items[i]);
    }
    text_add(text, "],\n\"threads\":[");
    for (size_t i = 0; i < report.order.shown.count && !writer->failure; i++) {
        text_add(text, i ? "," : "");
        write_thread(&report, i);
    }
    text_add(text, "]}\n");
    dump_order_free(&report.order);
    site_cache_free(&report.cache);
}
