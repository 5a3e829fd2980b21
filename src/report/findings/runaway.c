#include "report/findings/thread_lines.h"
#include "report/phrases.h"

/* The call that the program made and that was never left, or else the program's own method. */
static const struct location *held_call(const struct dump_thread *thread, struct place *place)
{
    *place = place_from(thread, thread->frame_count - thread->history.held_frames);
    const struct site *innermost = thread->sites[thread->frame_count - thread->history.held_frames];
    /* Of the innermost frame, only the method itself is known to have stayed. */
    if (place->own >= innermost->locations && place->own < innermost->locations + innermost->count)
        *place = (struct place){&innermost->locations[innermost->count - 1], NULL};
    return place->callee ? place->callee : place->own;
}

const char *describe_runaway(struct text *line, const struct dump *dump,
                             const struct finding *finding)
{
    const struct dump_thread *thread = &dump->threads.items[finding->threads[0]];
    struct place held;
    const struct location *call = held_call(thread, &held);
    uint64_t percent = thread->history.cpu_ns * 100 / dump->watched_ns;
    text_add(line, "Runaway: ");
    text_add_thread(line, &thread->thread);
    text_printf(line, " used %lu%% of a core and never left %s.%s in the ",
                percent < 100 ? percent : 100, call->class_name, call->method_name);
    text_add_span(line, dump->watched_ns);
    add_line(line, " that it was watched");
    struct java_cursor top = {0};
    struct place place = place_of(thread);
    if (next_java_location(thread, &top) && top.location != place.own &&
        top.location != place.callee)
        add_place(line, (struct place){top.location, NULL});
    add_place(line, place);
    text_add(line, "It has used ");
    text_add_span(line, (thread->partner ? dump_partner(dump, thread) : thread)->cpu_ns);
    add_line(line,
             thread->partner
                 ? " of CPU time in all, counting its carrier's other work. It may yet finish."
                 : " of CPU time in all. It may yet finish.");
    if (find_call(thread, "java.util.regex.Matcher", ""))
        return "rewrite the regular expression so that it cannot backtrack without end, or bound "
               "its input.";
    if (find_call(thread, "java.util.HashMap", "") || find_call(thread, "java.util.TreeMap", ""))
        return "a map that threads change without a lock can form a loop; use a concurrent one.";
    return "look for a loop whose condition never changes; `jpns --locals` shows its variables.";
}
