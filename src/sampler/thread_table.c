#include "sampler/thread_table.h"

#include "base/clock.h"
#include "hotspot/heap/heap.h"

enum {
    /* Listing takes at most 1/30 of the time when threads come and go, and else 1/200. */
    URGENT_SHARE = 30,
    ROUTINE_SHARE = 200,
    /* A listing can skip a thread while another exits. And a thread's last samples come late. */
    LISTINGS_TO_LINGER = 3,
};

#define ROUTINE_INTERVAL_NS (500 * NS_PER_MS)
#define ALLOWANCE_LIMIT_NS ((int64_t)(100 * NS_PER_MS))

static int64_t allowance_at(const struct roster *roster, uint64_t now_ns)
{
    int64_t earned = (int64_t)((now_ns - roster->listed_ns) / URGENT_SHARE);
    return earned < ALLOWANCE_LIMIT_NS - roster->allowance_ns ? roster->allowance_ns + earned
                                                              : ALLOWANCE_LIMIT_NS;
}

bool roster_listing_due(const struct roster *roster, uint64_t now_ns)
{
    if (roster->outdated && allowance_at(roster, now_ns) > 0)
        return true;
    uint64_t age = now_ns - roster->listed_ns;
    return age > ROUTINE_INTERVAL_NS && age > ROUTINE_SHARE * roster->listing_cost_ns;
}

bool roster_matches(struct roster *roster, const struct thread *thread)
{
    bool matches = thread_matches(thread, roster->selectors, roster->selector_count);
    roster->ever_selected |= matches;
    return matches;
}

void roster_rename(struct roster *roster, struct sampled_thread *thread, const char *name)
{
    if (strcmp(thread->name, name) != 0) {
        free(thread->name);
        thread->name = alloc_string(name);
        thread->resting_stack = NULL;
    }
    thread->thread.name = thread->name;
    thread->matches = roster_matches(roster, &thread->thread);
    thread->selected = thread->matches || thread->is_carrier;
}

struct sampled_thread *roster_add(struct roster *roster, pid_t tid)
{
    struct sampled_thread *former = roster_find(roster, tid);
    if (former)
        former->exited = true;
    struct sampled_thread *thread = NEW(struct sampled_thread);
    thread->thread.tid = tid;
    thread->born_while_sampling = roster->listed_ns != 0;
    thread->name = alloc_string("[unnamed]");
    thread->selected = thread->matches = roster->selector_count == 0;
    map_put(&roster->by_tid, (uint64_t)tid, thread);
    VEC_PUSH(&roster->threads, thread);
    return thread;
}

static void free_thread(struct sampled_thread *thread)
{
    stack_tail_free(thread->tail);
    free(thread->name);
    free(thread);
}

static bool is_carrier(struct inspection *inspection, const struct thread *thread)
{
    struct object object;
    return thread->object && object_at(inspection->vm, thread->object, &object) && object.klass &&
           strcmp(object.klass->name, "jdk.internal.misc.CarrierThread") == 0;
}

static void update_thread(struct roster *roster, struct inspection *inspection,
                          const struct thread *listed, struct arena *names)
{
    struct sampled_thread *thread = roster_find(roster, listed->tid);
    if (!thread || (thread->exited && thread->unseen > 1))
        thread = roster_add(roster, listed->tid);
    thread->unseen = 0;
    bool is_new = !thread->listed;
    bool changed = is_new || listed->java_thread != thread->thread.java_thread;
    /* A Java thread that is exiting has left the JVM's list, and should keep its name. */
    bool is_leaving = thread->thread.java_thread && !listed->java_thread;
    if (is_leaving)
        thread->thread.java_thread = 0;
    if (is_leaving || (!changed && !thread->active && thread->selected))
        return;

    thread->thread = *listed;
    thread->listed = true;
    thread->active = false;
    thread_describe(inspection, &thread->thread, NULL, names);
    thread->is_carrier = roster->selector_count && is_carrier(inspection, &thread->thread);
    roster_rename(roster, thread, thread->thread.name ? thread->thread.name : thread->name);
    /* The JVM takes a moment to record a thread that it has started. */
    if (is_new && !listed->java_thread)
        roster->outdated = true;
}

static void drop_departed(struct roster *roster)
{
    size_t kept = 0;
    VEC_EACH(&roster->threads, entry) {
        struct sampled_thread *thread = *entry;
        thread->exited |= thread->unseen >= LISTINGS_TO_LINGER;
        if (thread->unseen <= LISTINGS_TO_LINGER) {
            roster->threads.items[kept++] = thread;
            continue;
        }
        if (roster_find(roster, thread->thread.tid) == thread)
            map_remove(&roster->by_tid, (uint64_t)thread->thread.tid);
        free_thread(thread);
    }
    roster->threads.count = kept;
}

bool roster_list(struct roster *roster, struct inspection *inspection, struct error *error)
{
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    roster->outdated = false;
    bool listed = threads_list(inspection, &roster->listing, error);
    if (listed) {
        struct arena names = {0};
        VEC_EACH(&roster->threads, thread)
            (*thread)->unseen++;
        VEC_EACH(&roster->listing, thread)
            update_thread(roster, inspection, thread, &names);
        arena_free(&names);
        drop_departed(roster);
        roster->listed_count = roster->listing.count;
    }

    uint64_t now = monotonic_ns();
    roster->listing_cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    roster->allowance_ns = allowance_at(roster, now) - (int64_t)roster->listing_cost_ns;
    roster->listed_ns = now;
    return listed;
}

void roster_free(struct roster *roster)
{
    VEC_EACH(&roster->threads, thread)
        free_thread(*thread);
    VEC_FREE(&roster->threads);
    map_free(&roster->by_tid);
    VEC_FREE(&roster->listing);
}
