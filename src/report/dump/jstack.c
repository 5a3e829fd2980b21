#include "report/dump/jstack.h"

#include <time.h>

#include "base/escape.h"
#include "hotspot/threads/vm_threads.h"
#include "hotspot/vm.h"
#include "report/dump/jstack_frames.h"
#include "report/dump/jstack_header.h"
#include "report/dump/text.h"
#include "vmstructs/lock_facts.h"

struct report {
    struct writer *writer;
    const struct dump *dump;
    struct vm *vm;
    struct site_cache cache;
};

static const char *vm_description(struct vm *vm)
{
    struct peek peek = vm_peek(vm);
    return vm_c_string(vm, peek_static(&peek, vm->layout.vm_info));
}

static void add_title(struct text *text, struct vm *vm)
{
    char date[32];
    struct tm now;
    if (localtime_r(&(time_t){time(NULL)}, &now) && strftime(date, sizeof date, "%F %T", &now))
        text_printf(text, "%s\n", date);
    /* "OpenJDK 64-Bit Server VM (21.0.10+7) for linux-amd64 JRE..." */
    const char *info = vm ? vm_description(vm) : NULL;
    const char *end = info ? strstr(info, ") for ") : NULL;
    AUTO_TEXT struct text title = {0};
    if (end)
        text_add_bytes(&title, info, (size_t)(end - info));
    else
        text_add(&title, "HotSpot VM (unknown");
    if (vm && !vm_flag(vm, "UseCompiler"))
        text_add(&title, " interpreted mode");
    else
        text_add(&title, !vm || vm_flag(vm, "UseInterpreter") ? " mixed mode" : " compiled mode");
    text_add(text, "Full thread dump ");
    text_add_printable(text, text_string(&title));
    text_add(text, "):\n\n");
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
        if (thread->selected && !is_java_thread(thread) &&
            (!report->vm || report->dump->options.selector_count ||
             vm_thread_find(report->vm, thread->thread.nid, thread->snapshot))) {
            jstack_add_header(text, report->dump, thread);
            text_add_char(text, '\n');
        }
}

/* jstack has words for two kinds of wait only. */
static bool fits_section(const struct dump *dump, const struct cycle *cycle)
{
    for (size_t i = 0; i < cycle->count; i++) {
        const struct wait *wait = dump->threads.items[cycle->threads[i]].locks.wait;
        if ((wait->kind != WAIT_MONITOR && wait->kind != WAIT_LOCK) || wait->shared)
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

static void write_cycle(struct report *report, const struct cycle *cycle)
{
    struct text *text = &report->writer->text;
    const struct dump_thread *threads = report->dump->threads.items;
    bool spaced = vm_thread_dump_style(&report->vm->layout).spaced_cycles;
    text_add(text, "\nFound one Java-level deadlock:\n=============================\n");
    for (size_t i = 0; i < cycle->count; i++) {
        add_member(text, report->dump, &threads[cycle->threads[i]]);
        text_add(text, spaced || i + 1 == cycle->count ? "\n" : "");
    }
    text_add(text, "Java stack information for the threads listed above:\n"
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
            text_add_finding(text, finding, false);
            text_add_char(text, '\n');
        }
    }
}

void write_dump_jstack(struct writer *writer, const struct dump *dump)
{
    struct vm *vm = dump->inspection->vm;
    struct report report = {writer, dump, vm, jstack_site_cache(dump->inspection)};
    add_title(&writer->text, vm);
    write_threads(&report);
    write_deadlocks(&report);
    add_other_findings(&writer->text, dump);
    site_cache_free(&report.cache);
}
