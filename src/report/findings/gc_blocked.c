#include "report/findings/lines.h"
#include "report/phrases.h"

enum {
    HOLDERS_SHOWN = 4,
    CALLERS_SHOWN = 3,
};

/* The outermost native frame above the Java ones is the JNI function itself. */
static void add_holder(struct text *line, const struct dump_thread *thread)
{
    struct java_cursor cursor = {0};
    bool has_java = next_java_location(thread, &cursor);
    const struct location *function = NULL;
    for (size_t i = 0; i < cursor.frame; i++)
        if (physical_location(thread, i)->library && !physical_location(thread, i)->in_vm)
            function = physical_location(thread, i);
    text_add_thread(line, &thread->thread);
    if (thread->thread.vm_state == THREAD_IN_NATIVE && function && function->short_symbol)
        text_printf(line, " is in %s of %s", function->short_symbol, basename(function->library));
    else
        text_add(line, " has not released its array or string");
    end_line(line);
    for (int shown = 0; has_java && shown < CALLERS_SHOWN; shown++) {
        if (!cursor.location->hidden) {
            text_add(line, "   at ");
            text_add_position(line, cursor.location);
            end_line(line);
        }
        has_java = next_java_location(thread, &cursor);
    }
}

const char *describe_gc_blocked(struct text *line, const struct dump *dump,
                                const struct finding *finding)
{
    text_add(line, "GC blocked: no collection can start while ");
    if (finding->thread_count == 1)
        text_add_thread(line, &dump->threads.items[finding->threads[0]].thread);
    else
        text_printf(line, "each of %zu threads", finding->thread_count);
    add_line(line, " is in a JNI critical region");
    if (finding->unconfirmed)
        add_line(line, "%s, so how long this lasted is unknown: it may have been about to pass.",
                 dump->target.live ? "The process is stopped" : "A core shows one instant");
    else
        add_line(line,
                 "A collection has been due for at least %d ms, and threads that need memory wait "
                 "for it.",
                 STALL_MS);
    for (size_t i = 0; i < finding->thread_count && i < HOLDERS_SHOWN; i++)
        add_holder(line, &dump->threads.items[finding->threads[i]]);
    if (finding->thread_count > HOLDERS_SHOWN)
        add_line(line, "and %zu more", finding->thread_count - HOLDERS_SHOWN);
    return "do nothing slow between GetPrimitiveArrayCritical and its release, or use a collector "
           "that pins objects, such as Shenandoah or a recent G1.";
}
