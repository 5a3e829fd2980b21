#include "report/dump/heap_note.h"

#include "base/clock.h"
#include "base/notice.h"

struct gap {
    const char *reason;
    size_t threads, java_threads;
};

/* Threads that are not shown count too, since a finding or a selector may have missed them. */
static struct gap gap_of(const struct dump *dump)
{
    struct gap gap = {0};
    VEC_EACH(&dump->threads, thread) {
        gap.java_threads += thread->thread.java_thread || thread->thread.is_virtual;
        if (thread->thread.heap_unknown) {
            gap.reason = thread->thread.heap_unknown;
            gap.threads++;
        }
    }
    return gap;
}

static void add_lines(struct text *text, const struct dump *dump)
{
    struct gap gap = gap_of(dump);
    if (gap.threads) {
        text_printf(text, "The Java heap was not read for %zu of %zu Java threads, because %s",
                    gap.threads, gap.java_threads, gap.reason);
        if (dump->heap_waited_ns >= NS_PER_MS)
            text_printf(text, " (waited %lu ms)", dump->heap_waited_ns / NS_PER_MS);
        text_add(text,
                 ".\nThey have the kernel's short names. Their ids, states, objects, modules and "
                 "virtual threads are unknown.\nOf their waits only those to lock a monitor are "
                 "known, so a deadlock may be missed.\n");
    } else if (dump->lacks_modules) {
        text_add(text,
                 "Some frames lack their module, because the collector was moving objects.\n");
    }
    if (dump->addresses_differ)
        text_add(text, "Objects moved between the reading of one thread and another, so do not "
                       "match locks by address.\n");
}

void text_add_heap_note(struct text *text, const struct dump *dump)
{
    size_t length = text->length;
    add_lines(text, dump);
    text_add(text, text->length > length ? "\n" : "");
}

void notice_heap_note(const struct dump *dump)
{
    AUTO_TEXT struct text text = {0};
    add_lines(&text, dump);
    for (const char *line = text_string(&text); *line; line += strcspn(line, "\n") + 1)
        notice("%.*s", (int)strcspn(line, "\n"), line);
}

void json_add_heap_note(struct json *json, const struct dump *dump)
{
    static const char *const lacking[] = {"names",   "ids",   "states",         "objects",
                                          "modules", "waits", "virtual_threads"};
    struct gap gap = gap_of(dump);
    json_mark(json, "addresses_differ", dump->addresses_differ);
    json_mark(json, "modules_unknown", dump->lacks_modules);
    if (!gap.threads)
        return;
    json_begin_object(json, "heap_unknown");
    json_string(json, "reason", gap.reason);
    json_number(json, "threads", (int64_t)gap.threads);
    json_number(json, "waited_ms", (int64_t)(dump->heap_waited_ns / NS_PER_MS));
    json_begin_array(json, "unknown");
    for (size_t i = 0; i < COUNT_OF(lacking); i++)
        json_string(json, NULL, lacking[i]);
    json_end_array(json);
    json_end_object(json);
}
