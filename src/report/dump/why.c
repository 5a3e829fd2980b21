/* `jpns why`: the findings, and then the other threads in groups, on one screen. */
#include "base/escape.h"
#include "report/color.h"
#include "report/dump/formats.h"
#include "report/dump/needed_jdk.h"
#include "report/findings/findings.h"
#include "report/findings/thread_lines.h"
#include "report/phrases.h"
#include "report/thread_groups.h"

enum {
    SCREEN_LINES = 60,
    LINES_FOR_GROUPS = 10, /* at least */
    LINES_FOR_A_FINDING = 8,
    BUSY_PERCENT = 5,
    NAMES_COLUMN = 17,
};

struct screen {
    struct text *text;
    const struct dump *dump;
    bool color;
    size_t start;
    struct text line;
};

static size_t lines_left(const struct screen *screen)
{
    size_t used = 0;
    for (size_t i = screen->start; i < screen->text->length; i++)
        used += screen->text->data[i] == '\n';
    return used < SCREEN_LINES ? SCREEN_LINES - used : 0;
}

static void print_line(struct screen *screen, const char *color)
{
    color_begin(screen->text, screen->color && color, color);
    text_add_printable(screen->text, text_string(&screen->line));
    color_end(screen->text, screen->color && color);
    text_add_char(screen->text, '\n');
    screen->line.length = 0;
}

static void add_findings(struct screen *screen)
{
    const struct dump *dump = screen->dump;
    size_t shown = text_add_lead(screen->text, dump, screen->color);
    for (; shown < dump->findings.count &&
           lines_left(screen) > LINES_FOR_GROUPS + LINES_FOR_A_FINDING + 2;
         shown++) {
        const struct finding *finding = &dump->findings.items[shown];
        size_t room = lines_left(screen) - LINES_FOR_GROUPS - 2;
        size_t limit = shown + 1 < dump->findings.count && room / 2 > LINES_FOR_A_FINDING
                           ? room / 2
                           : room - 1;
        text_add_finding_within(screen->text, dump, finding, screen->color, limit);
        text_add_char(screen->text, '\n');
    }
    if (shown == dump->findings.count)
        return;
    text_printf(&screen->line,
                "%zu more %s; -f json has them all. The next is: ", dump->findings.count - shown,
                dump->findings.count - shown == 1 ? "finding" : "findings");
    text_add_headline(&screen->line, dump, &dump->findings.items[shown]);
    print_line(screen, COLOR_ALERT);
    print_line(screen, NULL);
}

static bool is_busy(const struct dump *dump, const struct thread_group *group)
{
    return group->cpu_ns * 100 > dump->watched_ns * BUSY_PERCENT;
}

static void add_load(struct screen *screen, const struct thread_group *group)
{
    if (is_busy(screen->dump, group))
        text_printf(&screen->line, " (%.1f CPUs)",
                    (double)group->cpu_ns / (double)screen->dump->watched_ns);
}

static void add_where(struct text *line, struct place place, const char *introduction)
{
    if (place.own) {
        text_add(line, introduction);
        text_add_position(line, place.own);
    }
}

/* A tool or a test that hangs on nothing that has an owner does so in its main thread. */
static void add_waiting_main(struct screen *screen)
{
    const struct dump *dump = screen->dump;
    AUTO_TEXT struct text lines = {0};
    for (size_t i = 0; i < dump->threads.count && !lines.length; i++) {
        const struct dump_thread *thread = &dump->threads.items[i];
        if (thread->selected && thread->thread.object && thread->thread.name &&
            strcmp(thread->thread.name, "main") == 0 &&
            activity_of(dump, thread) == ACTIVITY_WAITING)
            add_thread_at_work(&lines, dump, i);
    }
    for (size_t at = 0; at < lines.length; at += strlen(lines.data + at) + 1) {
        text_printf(&screen->line, "   %s", lines.data + at);
        print_line(screen, NULL);
    }
}

static void add_all_clear(struct screen *screen, const thread_groups *groups,
                          const struct thread_group *idle, bool is_past)
{
    const struct dump *dump = screen->dump;
    struct text *line = &screen->line;
    const char *is = is_past ? "was" : "is";
    size_t unknown = 0;
    VEC_EACH(&dump->threads, thread)
        unknown += thread->selected && (!thread->frame_count || thread->thread.heap_unknown);
    text_add(line,
             is_past ? "At that earlier time, nothing wrong was found" : "Nothing wrong was found");
    if (unknown)
        text_printf(line, ", but %zu %s could not be read in full", unknown,
                    unknown == 1 ? "thread" : "threads");
    const struct thread_group *busiest = idle;
    VEC_EACH(groups, group)
        if (group->cpu_ns > busiest->cpu_ns ||
            (busiest == idle && !dump->watched_ns &&
             activity_of(dump, &dump->threads.items[group->threads.items[0]]) == ACTIVITY_RUNNING))
            busiest = group;
    if (busiest != idle && (!dump->watched_ns || is_busy(dump, busiest))) {
        text_printf(line, ". The JVM %s busy with ", is);
        text_add_names(line, dump, busiest->threads.items, busiest->threads.count);
        add_where(line, busiest->place, ", in ");
    } else if (is_busy(dump, idle)) {
        text_printf(line, ". The JVM %s busy with short tasks, in pools that have idle workers",
                    is);
    } else {
        text_printf(line,
                    dump->watched_ns ? ". The JVM %s all but idle"
                                     : ". No thread %s running Java code",
                    is);
    }
    text_add_char(line, '.');
    print_line(screen, COLOR_JAVA);
    if (!is_busy(dump, busiest) && (dump->watched_ns || busiest == idle))
        add_waiting_main(screen);
    print_line(screen, NULL);
}

static void add_group(struct screen *screen, const struct thread_group *group)
{
    const struct dump *dump = screen->dump;
    const struct dump_thread *first = &dump->threads.items[group->threads.items[0]];
    const struct wait *wait = first->locks.wait;
    text_printf(&screen->line, "%5zu %-10s ", group->threads.count, thread_verb(dump, first));
    text_add_names(&screen->line, dump, group->threads.items, group->threads.count);
    bool listens = wait && wait->listening;
    if (listens) {
        text_add(&screen->line, "  ");
        text_add_brief_wait(&screen->line, wait);
    } else {
        add_where(&screen->line, group->place, "  in ");
    }
    if (!listens)
        text_add_waited(&screen->line, group->waited_ns);
    add_load(screen, group);
    print_line(screen, NULL);
    if (!listens && wait && (wait->outside || wait->owner != NO_THREAD) && lines_left(screen) > 2) {
        text_printf(&screen->line, "%*s%s", NAMES_COLUMN, "",
                    group->threads.count > 1 ? "the first is " : "");
        text_add_brief_wait(&screen->line, wait);
        print_line(screen, COLOR_DETAIL);
    }
}

static void add_idle(struct screen *screen, const struct thread_group *idle,
                     const index_list *workers)
{
    struct text *line = &screen->line;
    if (!idle->threads.count)
        return;
    text_printf(line, "%5zu %-10s ", idle->threads.count, "idle");
    if (workers->count) {
        AUTO_TEXT struct text names = {0};
        size_t pools = text_add_names(&names, screen->dump, workers->items, workers->count);
        text_printf(line, "in %zu %s (%s)%s", pools, pools == 1 ? "pool" : "pools",
                    text_string(&names), workers->count < idle->threads.count ? ", and " : "");
    }
    text_add(line, workers->count < idle->threads.count ? "the JVM's own threads" : "");
    add_load(screen, idle);
    print_line(screen, COLOR_DETAIL);
}

static void add_groups(struct screen *screen, const thread_groups *groups)
{
    size_t shown = 0, left_out = 0;
    for (; shown < groups->count && lines_left(screen) > (shown + 1 < groups->count ? 2 : 1);
         shown++)
        add_group(screen, &groups->items[shown]);
    for (size_t i = shown; i < groups->count; i++)
        left_out += groups->items[i].threads.count;
    if (left_out) {
        text_printf(&screen->line, "%5zu %-10s in %zu other places; `jpns --group` shows them",
                    left_out, "more", groups->count - shown);
        print_line(screen, NULL);
    }
}

static void write_screen(struct writer *writer, const struct dump *dump, bool color, bool is_past)
{
    struct screen screen = {&writer->text, dump, color, writer->text.length, {0}};
    text_add_needed_jdk(&writer->text, dump, color);
    add_findings(&screen);

    index_list others = {0}, workers = {0};
    struct thread_group idle = {0};
    for (size_t i = 0; i < dump->threads.count; i++) {
        const struct dump_thread *thread = &dump->threads.items[i];
        if (!thread->selected || thread->in_finding)
            continue;
        enum activity activity = activity_of(dump, thread);
        if (activity == ACTIVITY_IDLE)
            VEC_PUSH(&workers, i);
        if (thread->frame_count &&
            (activity == ACTIVITY_IDLE || activity == ACTIVITY_HOUSEKEEPING)) {
            VEC_PUSH(&idle.threads, i);
            idle.cpu_ns += is_carrier(thread) ? 0 : thread->history.cpu_ns;
        } else {
            VEC_PUSH(&others, i);
        }
    }
    thread_groups groups = {0};
    group_threads(dump, others.items, others.count, &groups);
    if (!dump->findings.count)
        add_all_clear(&screen, &groups, &idle, is_past);
    add_groups(&screen, &groups);
    add_idle(&screen, &idle, &workers);
    thread_groups_free(&groups);
    VEC_FREE(&others);
    VEC_FREE(&workers);
    VEC_FREE(&idle.threads);
    text_free(&screen.line);
}

void write_why(struct writer *writer, const struct dump *dump, bool color)
{
    write_screen(writer, dump, color, false);
}

void write_earlier_why(struct writer *writer, const struct dump *dump)
{
    write_screen(writer, dump, false, true);
}
