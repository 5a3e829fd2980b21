#include "report/dump/formats.h"

#include "base/clock.h"
#include "report/dump/heap_note.h"
#include "report/dump/locks_json.h"
#include "report/dump/needed_jdk.h"
#include "report/dump/order.h"
#include "report/dump/site_cache.h"
#include "report/findings/findings.h"
#include "report/frame_json.h"
#include "report/vitals.h"

struct report {
    struct writer *writer;
    struct json json;
    const struct dump *dump;
    struct dump_order order;
    struct site_cache cache;
    bool java_only;
};

static void add_locals(struct json *json, const struct local_list *locals)
{
    if (!locals)
        return;
    json_begin_array(json, "locals");
    VEC_EACH(locals, local) {
        json_begin_object(json, NULL);
        json_string(json, "name", local->name);
        json_string(json, "type", local->type);
        json_string(json, "value", local->text);
        json_number(json, "slot", local->slot);
        if (local->address)
            json_address(json, "address", local->address);
        json_string(json, "unavailable", local->unavailable);
        json_end_object(json);
    }
    json_end_array(json);
}

/* Without a thread, it adds only what is the same wherever the site appears. */
static void add_site(struct json *json, const struct site *site, const struct dump_thread *thread,
                     size_t frame)
{
    for (size_t i = 0; i < site->count; i++) {
        json_space(json, "\n ");
        json_begin_object(json, NULL);
        json_add_location(json, &site->locations[i]);
        if (thread) {
            json_mark(json, "after_gap", i == 0 && frames_are_missing_above(thread, frame));
            json_add_location_locks(json, thread, frame, i);
            add_locals(json, thread_locals(thread, frame, i));
        }
        json_end_object(json);
    }
}

static void render_site(struct text *text, const struct site *site, const void *context)
{
    (void)context;
    add_site(&(struct json){.text = text}, site, NULL, 0);
}

static void write_frames(struct report *report, const struct dump_thread *thread)
{
    struct json *json = &report->json;
    size_t next_lock = 0;
    json_begin_array(json, "frames");
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (report->java_only && !is_java(thread->sites[i]->locations))
            continue;
        if (frames_are_missing_above(thread, i) || thread->locals ||
            frame_has_locks(&thread->locks, i, &next_lock))
            add_site(json, thread->sites[i], thread, i);
        else
            text_add_cached_site(json_value(json, NULL), &report->cache, thread->sites[i]);
        writer_drain(report->writer);
    }
    json_end_array(json);
}

static void add_identity(struct json *json, const struct thread *thread)
{
    json_string(json, "name", thread->name);
    if (thread->tid) {
        json_number(json, "tid", thread->tid);
        json_number(json, "nid", thread->nid);
    }
    if (thread->object) {
        json_number(json, "java_id", thread->java_id);
        json_boolean(json, "daemon", thread->daemon);
    }
    if (thread->object || thread->is_virtual)
        json_boolean(json, "virtual", thread->is_virtual);
    json_mark(json, "heap_unknown", thread->heap_unknown);
    json_string(json, "state", java_state_name(thread->state));
    json_string(json, "vm_state", vm_state_name(thread->vm_state));
}

static void add_compilation(struct json *json, const struct compilation *task)
{
    if (!task)
        return;
    json_begin_object(json, "compiling");
    json_string(json, "class", task->class_name);
    json_string(json, "method", task->method_name);
    json_string(json, "signature", task->signature);
    json_number(json, "tier", task->tier);
    json_number(json, "compile_id", task->compile_id);
    json_mark(json, "osr", task->osr);
    json_end_object(json);
}

static void write_thread(struct report *report, size_t position)
{
    struct json *json = &report->json;
    const struct shown_thread *shown = &report->order.shown.items[position];
    const struct dump_thread *thread = shown->thread;
    const struct dump_thread *partner = dump_partner(report->dump, thread);
    json_space(json, "\n");
    json_begin_object(json, NULL);
    add_identity(json, &thread->thread);
    if (thread->cpu_known)
        text_printf(json_value(json, "cpu_ms"), "%lu.%03lu", thread->cpu_ns / NS_PER_MS,
                    thread->cpu_ns % NS_PER_MS / NS_PER_US);
    if (thread->idle_known)
        json_number(json, "idle_ms", (int64_t)thread->idle_ms);
    if (partner && partner->thread.object)
        json_number(json, thread->thread.is_virtual ? "carrier_id" : "carries_id",
                    partner->thread.java_id);
    json_string(json, "pinned", thread->pinned);
    add_compilation(json, thread->compiling);
    json_add_wait(json, &report->order, thread);
    json_add_thread_locks(json, thread, shown->leader != position, report->java_only);
    json_boolean(json, "complete", !thread->incomplete_reason);
    json_string(json, "incomplete_reason", thread->incomplete_reason);
    if (shown->leader == position)
        write_frames(report, thread);
    else
        json_number(json, "same_stack_as", (int64_t)shown->leader);
    json_end_object(json);
    writer_drain(report->writer);
}

void write_dump_json(struct writer *writer, const struct dump *dump, struct dump_style style)
{
    struct report report = {writer,
                            {.text = &writer->text},
                            dump,
                            .cache.render = render_site,
                            .java_only = style.java_only};
    struct json *json = &report.json;
    dump_order_init(&report.order, dump, style);
    json_begin_object(json, NULL);
    json_number(json, "format", 1);
    if (style.incident)
        text_add(json_value(json, "incident"), style.incident);
    json_add_target(json, &dump->target);
    json_add_needed_jdk(json, dump);
    json_add_heap_note(json, dump);
    json_space(json, "\n");
    if (dump->for_why)
        json_add_vitals(json, &dump->vitals);
    json_space(json, "\n");
    json_begin_array(json, "findings");
    VEC_EACH(&dump->findings, finding) {
        json_space(json, "\n");
        json_add_finding(json, dump, finding, report.order.positions);
    }
    json_end_array(json);
    json_space(json, "\n");
    json_begin_array(json, "threads");
    for (size_t i = 0; i < report.order.shown.count && !writer->failure; i++)
        write_thread(&report, i);
    json_end_array(json);
    json_end_object(json);
    text_add_char(&writer->text, '\n');
    dump_order_free(&report.order);
    site_cache_free(&report.cache);
}
