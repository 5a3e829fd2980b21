#include "sampler/thread_table.h"

#include "base/clock.h"
#include "hotspot/heap/guard.h"
#include "stack/symboliser.h"

enum {
    /* Listing takes at most 1/30 of the time when threads come and go, and else 1/2000. */
    URGENT_SHARE = 30,
    ROUTINE_SHARE = 2000,
    DESCRIBING_SHARE = 200,
    /* A listing can skip a thread while another exits. And a thread's last samples come late. */
    LISTINGS_TO_LINGER = 3,
};

#define ROUTINE_INTERVAL_NS (500 * NS_PER_MS)
#define ALLOWANCE_LIMIT_NS ((int64_t)(100 * NS_PER_MS))

static int64_t allowance_at(const struct thread_table *table, uint64_t now_ns)
{
    int64_t earned = (int64_t)((now_ns - table->listed_ns) / URGENT_SHARE);
    return earned < ALLOWANCE_LIMIT_NS - table->allowance_ns ? table->allowance_ns + earned
                                                             : ALLOWANCE_LIMIT_NS;
}

bool thread_table_listing_due(const struct thread_table *table, uint64_t now_ns)
{
    if (table->outdated && allowance_at(table, now_ns) > 0)
        return true;
    uint64_t age = now_ns - table->listed_ns;
    /* Threads that have gone linger for some listings. */
    bool is_settled = table->threads.count == table->listed_count;
    return age > ROUTINE_INTERVAL_NS &&
           age > (is_settled ? ROUTINE_SHARE : DESCRIBING_SHARE) * table->listing_cost_ns;
}

bool thread_table_describing_due(const struct thread_table *table, uint64_t now_ns)
{
    uint64_t age = now_ns - table->described_ns;
    return age > ROUTINE_INTERVAL_NS && age > DESCRIBING_SHARE * table->describing_cost_ns;
}

bool thread_table_matches(struct thread_table *table, const struct thread *thread)
{
    for (size_t i = 0; i < table->selector_count; i++) {
        struct selector strict = {table->selectors[i].text, AS_GLOB};
        if (table->selectors[i].reading != AS_GLOB && thread_matches(thread, &strict, 1)) {
            table->selectors[i] = strict;
            table->tightened = table->outdated = true;
        }
    }
    bool matches = thread_matches(thread, table->selectors, table->selector_count);
    table->ever_selected |= matches;
    return matches;
}

void thread_table_rename(struct thread_table *table, struct sampled_thread *thread,
                         const char *name)
{
    if (strcmp(thread->name, name) != 0) {
        free(thread->name);
        thread->name = alloc_string(name);
        thread->may_cool = false;
    }
    thread->thread.name = thread->name;
    thread->matches = thread_table_matches(table, &thread->thread);
    thread->selected = thread->matches || thread->is_carrier;
}

struct sampled_thread *thread_table_add(struct thread_table *table, pid_t tid)
{
    struct sampled_thread *former = thread_table_find(table, tid);
    if (former)
        former->exited = true;
    struct sampled_thread *thread = NEW(struct sampled_thread);
    thread->thread.tid = tid;
    thread->born_while_sampling = table->listed_ns != 0;
    thread->name = alloc_string("[unnamed]");
    thread->selected = thread->matches = table->selector_count == 0;
    map_put(&table->by_tid, (uint64_t)tid, thread);
    VEC_PUSH(&table->threads, thread);
    return thread;
}

static void free_thread(struct sampled_thread *thread)
{
    stack_tail_free(thread->tail);
    free(thread->engine_state);
    free(thread->name);
    free(thread);
}

static bool is_carrier(struct inspection *inspection, const struct thread *thread)
{
    struct object object;
    return thread->object && object_at(inspection->vm, thread->object, &object) && object.klass &&
           strcmp(object.klass->name, "jdk.internal.misc.CarrierThread") == 0;
}

static bool wants_describing(const struct sampled_thread *thread, const struct thread *listed)
{
    /* As a JVM starts, its main thread runs for a while before it has a Thread, and so a name. */
    bool is_known = !thread->thread.heap_unknown && (thread->thread.object || !listed->java_thread);
    return thread->active || !thread->selected || !is_known;
}

static void update_thread(struct thread_table *table, struct inspection *inspection,
                          const struct thread *listed, struct arena *names)
{
    struct sampled_thread *thread = thread_table_find(table, listed->tid);
    if (!thread || (thread->exited && thread->unseen > 1))
        thread = thread_table_add(table, listed->tid);
    thread->unseen = 0;
    bool is_new = !thread->listed;
    bool changed = is_new || listed->java_thread != thread->thread.java_thread;
    /* A Java thread that is exiting has left the JVM's list, and should keep its name. */
    bool is_leaving = thread->thread.java_thread && !listed->java_thread;
    if (is_leaving)
        thread->thread.java_thread = 0;
    if (is_leaving || (!changed && !wants_describing(thread, listed)))
        return;

    struct thread described = *listed;
    bool carries = false;
    struct heap_guard guard = heap_guard(listed->java_thread ? inspection->vm : NULL, NULL);
    while (heap_guard_next(&guard)) {
        thread_describe(inspection, &described, NULL, names);
        carries = is_carrier(inspection, &described);
    }
    /* The kernel's name stands in only until Java's has been read once. */
    if (guard.unknown && !changed && thread->thread.object)
        return;
    table->outdated |= guard.unknown != NULL;
    thread->thread = described;
    thread->listed = true;
    thread->active = false;
    thread->is_carrier = carries;
    thread_table_rename(table, thread, thread->thread.name ? thread->thread.name : thread->name);
    /* The JVM takes a moment to record a thread that it has started. */
    if (is_new && !listed->java_thread && thread->born_while_sampling)
        table->outdated = true;
}

static void drop_departed(struct thread_table *table)
{
    size_t kept = 0;
    VEC_EACH(&table->threads, entry) {
        struct sampled_thread *thread = *entry;
        thread->exited |= thread->unseen >= LISTINGS_TO_LINGER;
        if (thread->unseen <= LISTINGS_TO_LINGER) {
            table->threads.items[kept++] = thread;
            continue;
        }
        if (thread_table_find(table, thread->thread.tid) == thread)
            map_remove(&table->by_tid, (uint64_t)thread->thread.tid);
        free_thread(thread);
    }
    table->threads.count = kept;
}

bool thread_table_list(struct thread_table *table, struct inspection *inspection,
                       struct error *error)
{
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    table->outdated = false;
    bool listed = threads_list(inspection, &table->listing, error);
    if (listed) {
        struct arena names = {0};
        VEC_EACH(&table->threads, thread)
            (*thread)->unseen++;
        VEC_EACH(&table->listing, thread)
            update_thread(table, inspection, thread, &names);
        arena_free(&names);
        add_missing_modules(inspection, NULL);
        for (size_t i = 0; table->tightened && i < table->threads.count; i++)
            thread_table_rename(table, table->threads.items[i], table->threads.items[i]->name);
        table->tightened = false;
        drop_departed(table);
        table->listed_count = table->listing.count;
    }

    uint64_t now = monotonic_ns();
    table->listing_cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    table->allowance_ns = allowance_at(table, now) - (int64_t)table->listing_cost_ns;
    table->listed_ns = table->described_ns = now;
    return listed;
}

void thread_table_describe(struct thread_table *table, struct inspection *inspection)
{
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct arena names = {0};
    VEC_EACH(&table->listing, listed) {
        struct sampled_thread *thread = thread_table_find(table, listed->tid);
        if (!thread || thread->exited || !thread->listed || !wants_describing(thread, listed))
            continue;
        /* Its record may have passed to another thread since the listing. */
        bool lost;
        threads_drop_lost_records(inspection, &listed, 1, &lost);
        table->outdated |= lost;
        update_thread(table, inspection, listed, &names);
    }
    arena_free(&names);
    add_missing_modules(inspection, NULL);
    table->describing_cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    table->described_ns = monotonic_ns();
}

void thread_table_free(struct thread_table *table)
{
    VEC_EACH(&table->threads, thread)
        free_thread(*thread);
    VEC_FREE(&table->threads);
    map_free(&table->by_tid);
    VEC_FREE(&table->listing);
    free(table->selectors);
}
