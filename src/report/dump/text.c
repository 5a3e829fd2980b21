#include "report/dump/text.h"

#include "base/clock.h"
#include "base/escape.h"
#include "report/color.h"
#include "report/dump/formats.h"
#include "report/dump/frame_text.h"
#include "report/dump/heap_note.h"
#include "report/dump/locals.h"
#include "report/dump/locks_text.h"
#include "report/dump/needed_jdk.h"
#include "report/dump/order.h"
#include "report/dump/site_cache.h"
#include "report/findings/findings.h"

struct report {
    struct writer *writer;
    const struct dump *dump;
    bool color, java_only;
    struct site_cache cache;
};

static void add_alert(struct text *text, const char *prefix, const char *message, bool color)
{
    color_begin(text, color, COLOR_ALERT);
    text_add(text, prefix);
    text_add_printable(text, message);
    color_end(text, color);
    text_add_char(text, '\n');
}

static void add_word(struct text *text, const char *word)
{
    if (word) {
        text_add_char(text, ' ');
        text_add(text, word);
    }
}

void text_add_thread_header(struct text *text, const struct dump_thread *thread, bool color)
{
    const struct thread *identity = &thread->thread;
    color_begin(text, color, COLOR_THREAD);
    text_add_char(text, '"');
    text_add_printable(text, identity->name ? identity->name : "");
    text_add_char(text, '"');
    color_end(text, color);
    if (identity->object) {
        text_add(text, " #");
        text_add_decimal(text, identity->java_id);
    }
    if (identity->tid) {
        text_add(text, " tid=");
        text_add_decimal(text, identity->tid);
        text_add(text, " nid=");
        text_add_hex(text, (uint64_t)identity->nid, 1);
    }
    add_word(text, identity->is_virtual ? "virtual" : NULL);
    add_word(text, identity->object && identity->daemon && !identity->is_virtual ? "daemon" : NULL);
    add_word(text, java_state_name(identity->state));
    add_word(text, identity->heap_unknown ? "(heap not read)" : NULL);
    add_word(text, vm_state_name(identity->vm_state));
    if (thread->cpu_known) {
        uint64_t tenths = (thread->cpu_ns + NS_PER_MS / 20) / (NS_PER_MS / 10);
        text_add(text, " cpu=");
        text_add_decimal(text, (int64_t)(tenths / 10));
        text_add_char(text, '.');
        text_add_decimal(text, (int64_t)(tenths % 10));
        text_add(text, "ms");
    }
    text_add_char(text, '\n');
}

void text_add_incomplete(struct text *text, const struct dump_thread *thread, bool color)
{
    if (thread->incomplete_reason)
        add_alert(text, "!  incomplete: ", thread->incomplete_reason, color);
}

static void render_site(struct text *text, const struct site *site, const void *context)
{
    for (size_t i = 0; i < site->count; i++) {
        text_add_location(text, &site->locations[i], ((const struct report *)context)->color);
        text_add_char(text, '\n');
    }
}

/* Frames that carry something of this thread's own cannot come from the cache. */
static void add_own_site(struct report *report, const struct dump_thread *thread, size_t frame,
                         bool with_locks)
{
    struct text *text = &report->writer->text;
    const struct site *site = thread->sites[frame];
    for (size_t depth = 0; depth < site->count; depth++) {
        text_add_location(text, &site->locations[depth], report->color);
        text_add_char(text, '\n');
        if (with_locks)
            text_add_location_locks(text, thread, frame, depth, report->color);
        text_add_locals(text, thread, frame, depth, report->color);
    }
}

static void write_frames(struct report *report, const struct dump_thread *thread, bool with_locks)
{
    struct text *text = &report->writer->text;
    size_t next_lock = 0;
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (frames_are_missing_above(thread, i))
            add_alert(text, "!  ", "frames are missing here", report->color);
        if (report->java_only && !is_java(thread->sites[i]->locations))
            continue;
        if (thread->locals || (with_locks && frame_has_locks(&thread->locks, i, &next_lock)))
            add_own_site(report, thread, i, with_locks);
        else
            text_add_cached_site(text, &report->cache, thread->sites[i]);
        writer_drain(report->writer);
    }
    text_add_incomplete(text, thread, report->color);
}

static void add_mount(struct text *text, const struct dump *dump, const struct dump_thread *thread,
                      bool color)
{
    const struct dump_thread *partner = dump_partner(dump, thread);
    if (!partner)
        return;
    text_add(text, thread->thread.is_virtual ? "   mounted on \"" : "   carries virtual thread \"");
    text_add_printable(text, partner->thread.name ? partner->thread.name : "");
    text_add_char(text, '"');
    if (partner->thread.object)
        text_printf(text, " #%ld", partner->thread.java_id);
    if (thread->pinned) {
        text_add(text, ", ");
        color_begin(text, color, COLOR_ALERT);
        text_printf(text, "pinned: %s", thread->pinned);
        color_end(text, color);
    }
    text_add_char(text, '\n');
}

static void add_compilation(struct text *text, const struct compilation *task)
{
    if (!task)
        return;
    text_add(text, "   compiling ");
    text_add_printable(text, task->class_name);
    text_add_char(text, '.');
    text_add_printable(text, task->method_name);
    text_add_printable(text, task->signature);
    text_printf(text, " at tier %d%s, as task %d\n", task->tier, task->osr ? " for OSR" : "",
                task->compile_id);
}

static void write_group(struct report *report, const struct shown_thread *leader)
{
    struct text *text = &report->writer->text;
    bool is_shared = leader->group_size > 1;
    if (is_shared)
        text_printf(text, "%zu threads with this stack:\n", leader->group_size);
    for (size_t i = 0; i < leader->group_size; i++) {
        text_add_thread_header(text, leader[i].thread, report->color);
        add_mount(text, report->dump, leader[i].thread, report->color);
        add_compilation(text, leader[i].thread->compiling);
        text_add_thread_locks(text, leader[i].thread, report->color);
        if (is_shared)
            text_add_frame_locks(text, leader[i].thread, report->color);
        writer_drain(report->writer);
    }
    write_frames(report, leader->thread, !is_shared);
}

void write_dump_text(struct writer *writer, const struct dump *dump, struct dump_style style)
{
    bool color = style.color;
    struct report report = {
        writer, dump, color, style.java_only, {.render = render_site, .context = &report}};
    struct dump_order order;
    dump_order_init(&order, dump, style);
    text_add_needed_jdk(&writer->text, dump, color);
    for (size_t i = text_add_lead(&writer->text, dump, color); i < dump->findings.count; i++) {
        text_add_finding(&writer->text, dump, &dump->findings.items[i], color);
        text_add_char(&writer->text, '\n');
    }
    text_add_heap_note(&writer->text, dump);
    for (size_t i = 0; i < order.shown.count && !writer->failure;
         i += order.shown.items[i].group_size) {
        text_add(&writer->text, i ? "\n" : "");
        write_group(&report, &order.shown.items[i]);
    }
    dump_order_free(&order);
    site_cache_free(&report.cache);
}
