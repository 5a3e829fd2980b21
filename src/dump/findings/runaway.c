/* A thread that burns a core in one call. It may yet finish, so this is never more than a note. */
#include "dump/findings/finder.h"
#include "model/activity.h"

enum {
    LEAST_CPU_PERCENT = 10, /* it may have to share its core */
    /* Real work passes through many of the program's methods. */
    MOST_PLACES = 2,
    /* So does the work of a library, such as a compiler or a database, under one call. */
    MOST_METHODS = 8,
};

void find_runaway(struct search *search)
{
    struct dump *dump = search->dump;
    for (size_t i = 0; i < dump->threads.count; i++) {
        const struct dump_thread *thread = &dump->threads.items[i];
        const struct thread_history *history = &thread->history;
        if (!history->never_slept || history->places > MOST_PLACES ||
            history->methods > MOST_METHODS ||
            history->cpu_ns * 100 < dump->watched_ns * LEAST_CPU_PERCENT)
            continue;
        /* What is inlined into the last frame may be one short task after another. */
        bool holds_own_call = false;
        for (size_t frame = thread->frame_count - history->held_frames; frame < thread->frame_count;
             frame++)
            holds_own_call |= origin_of(physical_location(thread, frame)) > ORIGIN_JDK;
        if (holds_own_call)
            add_finding(dump, FINDING_RUNAWAY, &i, 1);
    }
}
