#include "report/dump/jstack_header.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/threads/vm_threads.h"
#include "target/proc/procfs.h"
#include "vmstructs/lock_facts.h"

enum {
    PAGE_MASK = 0xfff,
    NORMAL_PRIORITY = 5,
    FIELDS_BEFORE_START_TIME = 20, /* in /proc's stat, after the name */
};

void jstack_add_name(struct text *text, const struct dump_thread *thread)
{
    text_add_char(text, '"');
    text_add_printable(text, thread->thread.name ? thread->thread.name : "");
    text_add_char(text, '"');
}

static void add_priority(struct text *text, struct vm *vm, const struct thread *thread)
{
    struct object object;
    int64_t priority = NORMAL_PRIORITY;
    if (!thread->is_virtual) {
        const struct field *holder = thread_class_field(vm, "holder");
        if (!java_thread_object(vm, thread->java_thread, NULL, &object) ||
            !(holder ? field_object(vm, object, holder, &object) &&
                           object_integer(vm, object, "priority", &priority)
                     : field_integer(vm, object, thread_class_field(vm, "priority"), &priority)))
            return;
    }
    text_add(text, " prio=");
    text_add_decimal(text, priority);
}

static void add_elapsed(struct text *text, pid_t pid, pid_t tid)
{
    char path[64];
    char line[1024];
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, tid);
    const char *field = procfs_read(AT_FDCWD, path, line, sizeof line) ? strrchr(line, ')') : NULL;
    for (int i = 0; field && i < FIELDS_BEFORE_START_TIME; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return;
    uint64_t started = strtoull(field, NULL, 10) * 100 / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t now = clock_ns(CLOCK_BOOTTIME) / (NS_PER_SECOND / 100);
    uint64_t hundredths = now > started ? now - started : 0;
    text_printf(text, " elapsed=%lu.%02lus", hundredths / 100, hundredths % 100);
}

/* A core has none of these. */
static void add_scheduling(struct text *text, const struct target *target,
                           const struct dump_thread *thread, bool has_times)
{
    if (!target->live || !thread->thread.tid)
        return;
    errno = 0;
    int nice = getpriority(PRIO_PROCESS, (id_t)thread->thread.tid);
    if (!errno)
        text_printf(text, " os_prio=%d", nice);
    if (has_times && thread->cpu_known) {
        uint64_t hundredths = thread->cpu_ns / (NS_PER_MS / 100);
        text_printf(text, " cpu=%lu.%02lums", hundredths / 100, hundredths % 100);
        add_elapsed(text, target->pid, thread->thread.tid);
    }
}

static const char *activity(const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    if (wait && wait->kind == WAIT_MONITOR && !wait->reentering)
        return "waiting for monitor entry";
    if (wait && (wait->monitor || wait->kind == WAIT_CLASS))
        return "in Object.wait()";
    bool rests = thread->thread.status & STATUS_WAITING ||
                 (thread->thread.vm_state == THREAD_BLOCKED &&
                  next_java_location(thread, &(struct java_cursor){0}));
    return rests ? "waiting on condition" : "runnable";
}

static void add_state(struct text *text, const struct thread *thread)
{
    if (thread->carried_id > 0) {
        text_printf(text, "   Carrying virtual thread #%ld\n", thread->carried_id);
    } else if (thread->state) {
        text_add(text, "   java.lang.Thread.State: ");
        text_add(text, java_state_name(thread->state));
        if (thread->status & (STATUS_BLOCKED | STATUS_IN_WAIT))
            text_add(text, " (on object monitor)");
        else if (thread->status & STATUS_SLEEPING)
            text_add(text, " (sleeping)");
        else if (thread->status & STATUS_PARKED)
            text_add(text, " (parking)");
        text_add_char(text, '\n');
    }
}

/* Analysers tell threads apart by this, so one that lacks a record gets another address. */
static uint64_t record_of(struct vm *vm, const struct dump_thread *thread)
{
    if (thread->thread.is_virtual)
        return thread->thread.object;
    if (thread->thread.java_thread || !vm)
        return thread->thread.java_thread;
    return vm_thread_find(vm, thread->thread.nid, thread->snapshot);
}

void jstack_add_header(struct text *text, const struct dump *dump, const struct dump_thread *thread)
{
    const struct thread *identity = &thread->thread;
    struct vm *vm = dump->inspection->vm;
    struct thread_dump_style style = vm_thread_dump_style(vm ? &vm->layout : NULL);
    jstack_add_name(text, thread);
    if (identity->object) {
        text_printf(text, " #%ld", identity->java_id);
        if (style.decimal_nid && identity->nid)
            text_printf(text, " [%d]", identity->nid);
        text_add(text, identity->daemon ? " daemon" : "");
        add_priority(text, vm, identity);
    }
    add_scheduling(text, dump->inspection->target, thread, style.has_times);
    text_printf(text,
                style.decimal_nid ? " tid=0x%016lx nid=%d %s %s" : " tid=0x%016lx nid=0x%x %s %s",
                record_of(vm, thread), identity->nid, activity(thread), style.has_times ? " " : "");
    struct java_cursor top = {0};
    if (identity->java_thread || identity->is_virtual)
        text_printf(text, "[0x%016lx]",
                    next_java_location(thread, &top)
                        ? thread->frames[top.frame].sp & ~(uint64_t)PAGE_MASK
                        : 0);
    text_add_char(text, '\n');
    add_state(text, identity);
}
