#include "dump/findings/deadlock_words.h"

#include "dump/lock_words.h"

static bool is_in_jdk(const struct location *location)
{
    static const char *const packages[] = {"java.", "jdk.", "sun."};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (strncmp(location->class_name, packages[i], strlen(packages[i])) == 0)
            return true;
    return location->hidden;
}

/* The program's own code matters most. The JDK's does where it is the one that takes the lock. */
static void add_place_of_wait(struct finding_writer *writer, const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    struct java_cursor cursor = {0};
    if (!next_java_location(thread, &cursor))
        return;
    const struct location *top = cursor.location;
    while (is_in_jdk(cursor.location) && next_java_location(thread, &cursor)) {
    }
    const struct location *own = is_in_jdk(cursor.location) ? top : cursor.location;
    text_add(&writer->line, "   at ");
    if (own != top &&
        (wait->kind == WAIT_CLASS || (wait->kind == WAIT_MONITOR && !wait->reentering))) {
        text_add_position(&writer->line, top);
        text_add(&writer->line, ", under ");
    }
    text_add_position(&writer->line, own);
    finding_end_line(writer);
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

static void add_what_it_holds(struct finding_writer *writer, const struct dump_thread *thread,
                              const struct wait *awaited)
{
    const struct location *place = NULL;
    if (awaited->kind == WAIT_JOIN)
        return;
    if (awaited->kind == WAIT_CLASS) {
        text_printf(&writer->line, "   while initialising class %s", awaited->object.class_name);
        place = place_of_initialiser(thread, awaited->object.class_name);
    } else {
        text_add(&writer->line, "   while holding ");
        text_add_lock_object(&writer->line, &awaited->lock);
        text_add(&writer->line, awaited->shared ? " for reading" : "");
        place = awaited->monitor ? place_of_monitor(thread, awaited->lock.address) : NULL;
    }
    if (place) {
        text_add(&writer->line, " in ");
        text_add_position(&writer->line, place);
    }
    finding_end_line(writer);
}

void add_deadlock_finding(struct dump *dump, const struct cycle *cycle, size_t followers)
{
    struct finding_writer writer = {.dump = dump};
    if (cycle->count == 1)
        text_add(&writer.line, "Deadlock: a thread waits for itself");
    else
        text_printf(&writer.line, "Deadlock: %zu threads wait for each other", cycle->count);
    if (followers)
        text_printf(&writer.line, ", and %zu more %s stuck behind %s", followers,
                    followers == 1 ? "is" : "are", cycle->count == 1 ? "it" : "them");
    finding_end_line(&writer);
    for (size_t i = 0; i < cycle->count; i++) {
        const struct dump_thread *thread = &dump->threads.items[cycle->threads[i]];
        size_t previous = cycle->threads[(i ? i : cycle->count) - 1];
        text_add_thread_name(&writer.line, thread->thread.name,
                             thread->thread.object ? thread->thread.java_id : 0);
        text_add(&writer.line, " is ");
        text_add_wait(&writer.line, thread->locks.wait);
        finding_end_line(&writer);
        add_place_of_wait(&writer, thread);
        add_what_it_holds(&writer, thread, dump->threads.items[previous].locks.wait);
        if (needs_its_lock_back(thread->locks.wait)) {
            text_add(&writer.line, "   and however that wait ends, it must take the lock back");
            finding_end_line(&writer);
        }
    }
    finding_finish(&writer, FINDING_DEADLOCK, cycle->threads, cycle->count);
}
