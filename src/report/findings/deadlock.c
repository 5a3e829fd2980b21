#include "model/activity.h"
#include "model/outside.h"
#include "report/findings/lines.h"
#include "report/phrases.h"

/* The program's own code matters most. The JDK's does where it is the one that takes the lock. */
static void add_place_of_wait(struct text *line, const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    struct java_cursor top = {0};
    const struct location *own = place_of(thread).own;
    if (!own)
        return;
    text_add(line, "   at ");
    bool takes_lock = wait->kind == WAIT_CLASS || wait->kind == WAIT_MUTEX ||
                      (wait->kind == WAIT_MONITOR && !wait->reentering);
    while (next_java_location(thread, &top) && !takes_lock && top.location != own &&
           origin_of(top.location) == ORIGIN_JDK) {
    }
    if (top.location && top.location != own) {
        text_add_position(line, top.location);
        text_add(line, ", under ");
    }
    text_add_position(line, own);
    end_line(line);
}

/* The outermost frame that has it locked is the one that took it. */
static const struct location *place_of_monitor(const struct dump_thread *thread, uint64_t object)
{
    for (size_t i = thread->locks.count; object && i-- > 0;) {
        const struct frame_lock *lock = &thread->locks.items[i];
        if (lock->object.address == object)
            return &thread->sites[lock->frame]->locations[lock->depth];
    }
    return NULL;
}

static const struct location *place_of_initialiser(const struct dump_thread *thread,
                                                   const char *class_name)
{
    for (struct java_cursor cursor = {0}; next_java_location(thread, &cursor);)
        if (strcmp(cursor.location->method_name, "<clinit>") == 0 &&
            strcmp(cursor.location->class_name, class_name) == 0)
            return cursor.location;
    return NULL;
}

static void add_what_it_holds(struct text *line, const struct dump_thread *thread,
                              const struct wait *awaited)
{
    const struct location *place = NULL;
    if (awaited->kind == WAIT_JOIN || awaited->kind == WAIT_PARK || awaited->behind_writer)
        return;
    if (awaited->kind == WAIT_CLASS) {
        text_printf(line, "   while initialising class %s", awaited->object.class_name);
        place = place_of_initialiser(thread, awaited->object.class_name);
    } else if (awaited->kind == WAIT_MUTEX && awaited->outside->mutex_name) {
        text_printf(line, "   while holding the VM's %s", awaited->outside->mutex_name);
    } else if (awaited->kind == WAIT_MUTEX) {
        text_printf(line, "   while holding <0x%016lx> (a pthread mutex)",
                    awaited->outside->address);
    } else {
        text_add(line, "   while holding ");
        text_add_lock_object(line, &awaited->lock);
        text_add(line, awaited->shared ? " for reading" : "");
        place = awaited->monitor ? place_of_monitor(thread, awaited->lock.address) : NULL;
    }
    if (place) {
        text_add(line, " in ");
        text_add_position(line, place);
    }
    end_line(line);
}

const char *describe_deadlock(struct text *line, const struct dump *dump,
                              const struct finding *finding)
{
    size_t followers = finding->deadlock.followers;
    text_add(line, finding->is_problem ? "Deadlock: " : "Possible deadlock: ");
    if (finding->thread_count == 1)
        text_add(line, "a thread waits for itself");
    else
        text_printf(line, "%zu threads wait for each other", finding->thread_count);
    if (followers)
        text_printf(line, ", and %zu more %s stuck behind %s", followers,
                    followers == 1 ? "is" : "are", finding->thread_count == 1 ? "it" : "them");
    end_line(line);
    for (size_t i = 0; i < finding->thread_count; i++) {
        const struct dump_thread *thread = &dump->threads.items[finding->threads[i]];
        size_t previous = finding->threads[(i ? i : finding->thread_count) - 1];
        text_add_thread(line, &thread->thread);
        text_add(line, " is ");
        text_add_wait(line, thread->locks.wait);
        end_line(line);
        add_place_of_wait(line, thread);
        add_what_it_holds(line, thread, dump->threads.items[previous].locks.wait);
        if (needs_its_lock_back(thread->locks.wait)) {
            text_add(line, "   and however that wait ends, it must take the lock back");
            end_line(line);
        }
    }
    if (finding->unconfirmed)
        add_line(line, "The threads kept waking, so this could be neither confirmed nor refuted.");
    if (finding->thread_count == 1 && dump->threads.items[finding->threads[0]].locks.wait->shared)
        return "a read lock cannot be upgraded: release it before taking the write lock.";
    return "take the locks in the same order everywhere, and wait for no other thread while "
           "holding one. Only a restart ends this one.";
}
