#include "report/dump/jstack_header.h"

#include "base/clock.h"
#include "base/escape.h"

enum {
    PAGE_MASK = 0xfff
};

void jstack_add_name(struct text *text, const struct dump_thread *thread)
{
    text_add_char(text, '"');
    text_add_printable(text, thread->thread.name ? thread->thread.name : "");
    text_add_char(text, '"');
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
    } else if (thread->java_thread || thread->is_virtual) {
        text_add(text, "   java.lang.Thread.State: UNKNOWN\n");
    }
}

static void add_hundredths(struct text *text, const char *key, uint64_t ns, uint64_t ns_per_unit,
                           const char *unit)
{
    uint64_t hundredths = ns / (ns_per_unit / 100);
    text_printf(text, " %s=%lu.%02lu%s", key, hundredths / 100, hundredths % 100, unit);
}

void jstack_add_header(struct text *text, const struct dump *dump, const struct dump_thread *thread)
{
    const struct thread *identity = &thread->thread;
    const struct jstack_details *style = &dump->jstack;
    const struct jstack_thread *details = &style->threads[thread - dump->threads.items];
    jstack_add_name(text, thread);
    /* Analysers skip a thread that lacks a field, so an unknown one is 0, which no thread has. */
    if (identity->java_thread || identity->is_virtual) {
        text_printf(text, " #%ld", identity->object ? identity->java_id : 0);
        if (style->decimal_nid && identity->nid)
            text_printf(text, " [%d]", identity->nid);
        text_add(text, identity->daemon ? " daemon" : "");
        text_printf(text, " prio=%d", details->priority);
    }
    text_printf(text, " os_prio=%d", details->nice);
    if (style->has_times && thread->cpu_known && details->has_age) {
        add_hundredths(text, "cpu", thread->cpu_ns, NS_PER_MS, "ms");
        add_hundredths(text, "elapsed", details->age_ns, NS_PER_SECOND, "s");
    }
    text_printf(text,
                style->decimal_nid ? " tid=0x%016lx nid=%d %s %s" : " tid=0x%016lx nid=0x%x %s %s",
                details->record, identity->nid, activity(thread), style->has_times ? " " : "");
    if (identity->java_thread || identity->is_virtual)
        text_printf(text, "[0x%016lx]", details->java_sp & ~(uint64_t)PAGE_MASK);
    text_add_char(text, '\n');
    add_state(text, identity);
}
