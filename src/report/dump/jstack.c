#include "report/dump/formats.h"

#include <time.h>

#include "base/clock.h"
#include "base/escape.h"
#include "report/dump/jstack_frames.h"
#include "report/dump/jstack_header.h"
#include "report/dump/needed_jdk.h"
#include "report/findings/findings.h"

struct report {
    struct writer *writer;
    const struct dump *dump;
    struct site_cache cache;
};

static void add_title(struct text *text, const struct dump *dump)
{
    char date[32];
    struct tm taken;
    if (localtime_r(&(time_t){(time_t)(dump->taken_unix_ns / NS_PER_SECOND)}, &taken) &&
        strftime(date, sizeof date, "%F %T", &taken))
        text_printf(text, "%s\n", date);
    text_add(text, "Full thread dump ");
    text_add_printable(text, dump->jstack.vm_name ? dump->jstack.vm_name : "HotSpot VM (unknown");
    text_printf(text, " %s mode):\n\n", dump->jstack.mode);
}

/* Only the contended ones are known, so "None" is never said. */
static void add_synchronizers(struct text *text, const struct dump_thread *thread)
{
    size_t count = 0;
    for (const struct other_lock *lock = thread->locks.others; lock; lock = lock->next)
        if (!lock->is_monitor && !lock->shared) {
            text_add(text, count++ ? "" : "   Locked ownable synchronizers:\n");
            jstack_add_lock(text, "", &lock->object);
        }
    text_add(text, count ? "\n" : "");
}

static bool is_java_thread(const struct dump_thread *thread)
{
    return thread->thread.java_thread || thread->thread.is_virtual;
}

static bool is_watcher(const struct dump_thread *thread)
{
    return !is_java_thread(thread) && thread->thread.name &&
           strcmp(thread->thread.name, "VM Periodic Task Thread") == 0;
}

/* TDA reads up to the watcher or its own mark, and shows nothing if neither comes. */
static void add_last_thread(struct text *text, const struct dump *dump)
{
    VEC_EACH(&dump->threads, thread)
        if (is_watcher(thread)) {
            jstack_add_header(text, dump, thread);
            text_add_char(text, '\n');
            return;
        }
    text_add(text, "\"<EndOfDump>\" os_prio=0 tid=0x0 nid=0x0 runnable\n\n");
}

static void write_threads(struct report *report)
{
    struct text *text = &report->writer->text;
    VEC_EACH(&report->dump->threads, thread)
        if (thread->selected && is_java_thread(thread) && !report->writer->failure) {
            jstack_add_header(text, report->dump, thread);
            write_jstack_frames(report->writer, &report->cache, thread);
            text_add_char(text, '\n');
            add_synchronizers(text, thread);
        }
    VEC_EACH(&report->dump->threads, thread)
        if (thread->selected && !is_java_thread(thread) && !is_watcher(thread) &&
            (report->dump->jstack.lists_every_thread ||
             report->dump->jstack.threads[thread - report->dump->threads.items].record)) {
            jstack_add_header(text, report->dump, thread);
            text_add_char(text, '\n');
        }
    add_last_thread(text, report->dump);
}

/* jstack has words for two kinds of wait only. */
static bool fits_section(const struct dump *dump, const struct cycle *cycle)
{
    for (size_t i = 0; i < cycle->count; i++) {
        const struct wait *wait = dump->threads.items[cycle->threads[i]].locks.wait;
        if ((wait->kind != WAIT_MONITOR && wait->kind != WAIT_LOCK) || wait->shared ||
            wait->behind_writer)
            return false;
    }
    return cycle->count > 1;
}

static void add_member(struct text *text, const struct dump *dump, const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    jstack_add_name(text, thread);
    if (wait->kind == WAIT_MONITOR)
        text_printf(text, ":\n  waiting to lock monitor 0x%016lx (object 0x%016lx, a ",
                    wait->monitor, wait->object.address);
    else
        text_printf(text, ":\n  waiting for ownable synchronizer 0x%016lx, (a ",
                    wait->object.address);
    text_add_printable(text, wait->object.class_name ? wait->object.class_name : "unknown");
    text_add(text, "),\n  which is held by ");
    jstack_add_name(text, &dump->threads.items[wait->owner]);
    text_add_char(text, '\n');
}

/* Without the blank lines between members and between cycles, at which Jifa gives up. */
static void write_cycle(struct report *report, const struct cycle *cycle)
{
    struct text *text = &report->writer->text;
    const struct dump_thread *threads = report->dump->threads.items;
    text_add(text, "Found one Java-level deadlock:\n=============================\n");
    for (size_t i = 0; i < cycle->count; i++)
        add_member(text, report->dump, &threads[cycle->threads[i]]);
    text_add(text, "\nJava stack information for the threads listed above:\n"
                   "===================================================\n");
    for (size_t i = 0; i < cycle->count; i++) {
        jstack_add_name(text, &threads[cycle->threads[i]]);
        text_add(text, ":\n");
        write_jstack_frames(report->writer, &report->cache, &threads[cycle->threads[i]]);
    }
}

static void write_deadlocks(struct report *report)
{
    size_t count = 0;
    VEC_EACH(&report->dump->cycles, cycle)
        if (fits_section(report->dump, cycle)) {
            write_cycle(report, cycle);
            count++;
        }
    if (count)
        text_printf(&report->writer->text, "\nFound %zu deadlock%s.\n\n", count,
                    count == 1 ? "" : "s");
}

/* They come last, where analysers have stopped reading. */
static void add_other_findings(struct text *text, const struct dump *dump)
{
    VEC_EACH(&dump->findings, finding) {
        struct cycle cycle = {finding->threads, finding->thread_count, false};
        if (finding->kind != FINDING_DEADLOCK || !fits_section(dump, &cycle)) {
            text_add_finding(text, dump, finding, false);
            text_add_char(text, '\n');
        }
    }
}

void write_dump_jstack(struct writer *writer, const struct dump *dump)
{
    struct report report = {writer, dump, jstack_site_cache(dump)};
    add_title(&writer->text, dump);
    write_threads(&report);
    write_deadlocks(&report);
    text_add_needed_jdk(&writer->text, dump, false);
    add_other_findings(&writer->text, dump);
    site_cache_free(&report.cache);
}
