#include "report/thread_groups.h"

#include "base/hash.h"

#define DIGITS "0123456789"

enum {
    PATTERNS_SHOWN = 3,
    NAME_LIMIT = 80, /* bytes */
};

const char *thread_verb(const struct dump *dump, const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    enum activity activity = activity_of(dump, thread);
    if (!thread->frame_count)
        return "unknown";
    if (activity == ACTIVITY_RUNNING)
        return "running";
    if (activity != ACTIVITY_WAITING)
        return activity == ACTIVITY_LISTENING ? "listening" : "idle";
    if (wait && (wait->kind == WAIT_MONITOR || wait->kind == WAIT_LOCK || wait->kind == WAIT_MUTEX))
        return "blocked";
    if (wait && is_below_java(wait) && wait->kind != WAIT_JOIN)
        return "in I/O";
    if (thread->thread.status & STATUS_SLEEPING || find_call(thread, "java.lang.Thread", "sleep"))
        return "sleeping";
    return !wait && thread->thread.vm_state == THREAD_IN_NATIVE ? "in native" : "waiting";
}

/* Running threads are spread over the lines of a method. */
static uint64_t group_key(const struct dump *dump, const struct dump_thread *thread,
                          struct place place)
{
    const struct wait *wait = thread->locks.wait;
    const char *verb = thread_verb(dump, thread);
    uint64_t key = hash_mix(hash_bytes(verb, strlen(verb)), wait ? wait->kind + 1 : 0);
    if (!place.own)
        return key;
    if (!is_java(place.own))
        return hash_mix(key, hash_bytes(place.own->short_symbol, strlen(place.own->short_symbol)));
    key = hash_mix(hash_mix(key, (uintptr_t)place.own->class_name),
                   (uintptr_t)place.own->method_name);
    return activity_of(dump, thread) == ACTIVITY_RUNNING ? key
                                                         : hash_mix(key, (uint64_t)place.own->line);
}

static int largest_first(const void *left, const void *right)
{
    const struct thread_group *a = left, *b = right;
    if (a->threads.count != b->threads.count)
        return a->threads.count < b->threads.count ? 1 : -1;
    if (a->cpu_ns != b->cpu_ns)
        return a->cpu_ns < b->cpu_ns ? 1 : -1;
    return a->threads.items[0] < b->threads.items[0] ? -1 : 1;
}

/* Finds the group of this key, or adds it. The map holds positions plus one. */
static struct thread_group *group_for(thread_groups *groups, struct map *by_key, uint64_t key)
{
    size_t position = (size_t)map_get(by_key, key);
    if (!position) {
        VEC_PUSH(groups, {0});
        position = groups->count;
        map_put(by_key, key, (void *)position); /* NOLINT(performance-no-int-to-ptr) */
    }
    return &groups->items[position - 1];
}

static void sort_groups(thread_groups *groups, struct map *by_key)
{
    map_free(by_key);
    if (groups->count)
        qsort(groups->items, groups->count, sizeof *groups->items, largest_first);
}

void group_threads(const struct dump *dump, const size_t *indexes, size_t count,
                   thread_groups *groups)
{
    struct map by_key = {0};
    for (size_t i = 0; i < count; i++) {
        const struct dump_thread *thread = &dump->threads.items[indexes[i]];
        struct place place = place_of(thread);
        struct thread_group *group = group_for(groups, &by_key, group_key(dump, thread, place));
        group->place = group->threads.count ? group->place : place;
        uint64_t waited = waited_ns(dump, thread);
        group->waited_ns =
            group->threads.count && group->waited_ns < waited ? group->waited_ns : waited;
        group->cpu_ns += thread->history.cpu_ns;
        VEC_PUSH(&group->threads, indexes[i]);
    }
    sort_groups(groups, &by_key);
}

void thread_groups_free(thread_groups *groups)
{
    VEC_EACH(groups, group)
        VEC_FREE(&group->threads);
    VEC_FREE(groups);
}

static const char *name_at(const struct dump *dump, size_t index)
{
    const char *name = dump->threads.items[index].thread.name;
    return name ? name : "";
}

static uint64_t pattern_key(const char *name)
{
    uint64_t key = 0;
    while (*name) {
        size_t digits = strspn(name, DIGITS);
        key = hash_mix(key, digits ? '0' : (uint8_t)*name);
        name += digits ? digits : 1;
    }
    return key;
}

/* A number that differs between the names becomes a star. */
static void add_pattern(struct text *text, const struct dump *dump, const index_list *threads)
{
    VEC(const char *) cursors = {0};
    VEC_EACH(threads, index)
        VEC_PUSH(&cursors, name_at(dump, *index));
    size_t start = text->length;
    while (cursors.count && *cursors.items[0] &&
           (text->length - start < NAME_LIMIT || (*cursors.items[0] & 0xc0) == 0x80)) {
        const char *first = cursors.items[0];
        size_t digits = strspn(first, DIGITS);
        bool differs = false;
        VEC_EACH(&cursors, cursor) {
            size_t own = digits ? strspn(*cursor, DIGITS) : 0;
            differs |= own != digits || memcmp(*cursor, first, own) != 0;
            *cursor += digits ? own : **cursor != '\0';
        }
        text_add_bytes(text, differs ? "*" : first, differs || !digits ? 1 : digits);
    }
    text_add(text, cursors.count && *cursors.items[0] ? "…" : "");
    VEC_FREE(&cursors);
}

size_t text_add_names(struct text *text, const struct dump *dump, const size_t *indexes,
                      size_t count)
{
    thread_groups patterns = {0};
    struct map by_key = {0};
    for (size_t i = 0; i < count; i++) {
        struct thread_group *pattern =
            group_for(&patterns, &by_key, pattern_key(name_at(dump, indexes[i])));
        VEC_PUSH(&pattern->threads, indexes[i]);
    }
    sort_groups(&patterns, &by_key);
    for (size_t i = 0; i < patterns.count && i < PATTERNS_SHOWN; i++) {
        const index_list *threads = &patterns.items[i].threads;
        text_add(text, i ? ", " : "");
        if (*name_at(dump, threads->items[0])) {
            text_add_char(text, '"');
            add_pattern(text, dump, threads);
            text_add_char(text, '"');
        } else {
            text_add(text, dump->threads.items[threads->items[0]].thread.is_virtual
                               ? "(virtual threads)"
                               : "(no name)");
        }
        count -= threads->count;
    }
    if (count)
        text_printf(text, " and %zu more", count);
    size_t total = patterns.count;
    thread_groups_free(&patterns);
    return total;
}
