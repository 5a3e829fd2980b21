#include "report/findings/thread_lines.h"

#include "report/phrases.h"
#include "report/thread_groups.h"

enum {
    GROUPS_SHOWN = 4
};

static void add_at(struct text *line, const struct location *location)
{
    if (!location)
        return;
    text_add(line, "   at ");
    text_add_position(line, location);
    end_line(line);
}

void add_place(struct text *line, struct place place)
{
    add_at(line, place.callee);
    add_at(line, place.own);
}

static void add_action(struct text *line, const struct dump *dump, const struct dump_thread *thread)
{
    const char *verb = thread_verb(dump, thread);
    if (thread->locks.wait)
        text_add_brief_wait(line, thread->locks.wait);
    else if (!thread->frame_count)
        text_printf(line, "at an unknown place (%s)",
                    thread->incomplete_reason ? thread->incomplete_reason : "not captured");
    else if (is_idle_worker(thread))
        text_add(line, "idle");
    else
        text_add(line, strcmp(verb, "in native") == 0 ? "in native code"
                       : strcmp(verb, "idle") == 0    ? "waiting"
                                                      : verb);
}

void add_doing(struct text *line, const struct dump *dump, const struct dump_thread *thread)
{
    uint64_t waited = waited_ns(dump, thread);
    text_add(line, waited >= LEAST_WAIT_TOLD_NS ? "has been " : "is ");
    add_action(line, dump, thread);
    text_add_waited(line, waited);
    end_line(line);
}

void add_thread_at_work(struct text *line, const struct dump *dump, size_t index)
{
    const struct dump_thread *thread = &dump->threads.items[index];
    text_add_thread(line, &thread->thread);
    text_add_char(line, ' ');
    add_doing(line, dump, thread);
    add_place(line, place_of(thread));
}

/* The owners may differ within a group, so the first thread's wait is only an example then. */
static bool wait_alike(const struct dump *dump, const index_list *threads)
{
    AUTO_TEXT struct text first = {0}, other = {0};
    add_action(&first, dump, &dump->threads.items[threads->items[0]]);
    VEC_EACH(threads, index) {
        other.length = 0;
        add_action(&other, dump, &dump->threads.items[*index]);
        if (strcmp(text_string(&first), text_string(&other)) != 0)
            return false;
    }
    return true;
}

static void add_group(struct text *line, const struct dump *dump, const struct thread_group *group)
{
    const struct dump_thread *first = &dump->threads.items[group->threads.items[0]];
    uint64_t waited = group->waited_ns;
    text_printf(line, "%zu of ", group->threads.count);
    text_add_names(line, dump, group->threads.items, group->threads.count);
    if (wait_alike(dump, &group->threads)) {
        text_add(line, waited >= LEAST_WAIT_TOLD_NS ? " have been " : " are ");
        add_action(line, dump, first);
        text_add_waited(line, waited);
        end_line(line);
    } else {
        text_add(line, " are in one place; ");
        text_add_thread(line, &first->thread);
        text_add_char(line, ' ');
        add_doing(line, dump, first);
    }
    add_place(line, group->place);
}

void add_thread_groups(struct text *line, const struct dump *dump, const size_t *indexes,
                       size_t count)
{
    thread_groups groups = {0};
    group_threads(dump, indexes, count, &groups);
    for (size_t i = 0; i < groups.count && i < GROUPS_SHOWN; i++) {
        const struct thread_group *group = &groups.items[i];
        if (group->threads.count == 1)
            add_thread_at_work(line, dump, group->threads.items[0]);
        else
            add_group(line, dump, group);
        count -= group->threads.count;
    }
    if (count)
        add_line(line, "and %zu more in %zu other %s", count, groups.count - GROUPS_SHOWN,
                 groups.count == GROUPS_SHOWN + 1 ? "place" : "places");
    thread_groups_free(&groups);
}
