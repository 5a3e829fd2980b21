/*
 * The threads that hold a pool's resources came the same way as those that wait for one, and have
 * got further. So the likely holders are those that share the most frames with a waiter.
 */
#include "dump/findings/resource_waits.h"

#include <string.h>

#include "base/hash.h"
#include "model/activity.h"

enum {
    LEAST_WAITERS = 3,
    CALL_DEPTH = 16,
    CROWD_LIMIT = 16,
};

struct crowd {
    index_list waiters;
    bool is_named; /* its frames say that it waits for a resource */
};

/* A queue of resources looks just like a queue of work, except by the names around it. */
static bool names_a_resource(const struct location *location)
{
    static const char *const verbs[] = {"borrow",   "getConnection", "lease",      "checkout",
                                        "checkOut", "getPoolEntry",  "getResource"};
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (is_call(location, NULL, verbs[i]))
            return true;
    return is_call(location, "java.util.concurrent.Semaphore", "") ||
           (origin_of(location) > ORIGIN_JDK && is_call(location, NULL, "acquire"));
}

/* The same for all that wait in one place; 0 if the thread may not be waiting for a resource. */
static uint64_t crowd_key(const struct dump *dump, const struct dump_thread *thread, bool *is_named)
{
    const struct wait *wait = thread->locks.wait;
    if (!(thread->thread.status & STATUS_WAITING) || thread->thread.status & STATUS_SLEEPING ||
        (wait && (wait->kind == WAIT_JOIN || wait->kind == WAIT_LOCK || wait->pool ||
                  (wait->kind == WAIT_PARK && wait->owner != NO_THREAD))) ||
        !has_stayed(dump, thread) || is_carrier(thread) || is_idle_worker(thread))
        return 0;
    const struct location *caller = NULL;
    bool takes = false;
    struct java_cursor cursor = {0};
    *is_named = false;
    for (int depth = 0; depth < CALL_DEPTH && next_java_location(thread, &cursor); depth++) {
        const struct location *location = cursor.location;
        *is_named |= names_a_resource(location);
        takes |= !caller && (is_call(location, NULL, "take") || is_call(location, NULL, "poll"));
        caller = caller || origin_of(location) == ORIGIN_JDK ? caller : location;
    }
    if (!caller || (!*is_named && !takes && !(wait && wait->kind != WAIT_PARK)))
        return 0;
    /* Each thread may have a blocker of its own, so the object counts only for a semaphore. */
    if (wait && wait->object.class_name && strstr(wait->object.class_name, ".Semaphore$"))
        return wait->object.address;
    return hash_mix(hash_mix((uintptr_t)caller->class_name, (uintptr_t)caller->method_name),
                    *is_named || !wait ? 0 : wait->object.address);
}

static uint64_t method_key(const struct location *location)
{
    return hash_mix(hash_mix((uintptr_t)location->class_name, (uintptr_t)location->method_name),
                    (uintptr_t)location->signature);
}

/* The waiter's innermost frame whose method this thread is further into; NULL if there is none. */
static const struct location *const *point_of_passing(const struct map *waiting_at,
                                                      const struct dump_thread *thread)
{
    const struct location *const *best = NULL;
    for (struct java_cursor cursor = {0}; next_java_location(thread, &cursor);) {
        const struct location *const *entry = map_get(waiting_at, method_key(cursor.location));
        if (entry && cursor.location->bci > (*entry)->bci && (!best || entry < best))
            best = entry;
    }
    return best;
}

static void find_holders(const struct dump *dump, const struct crowd *crowd, index_list *holders)
{
    const struct dump_thread *waiter = &dump->threads.items[crowd->waiters.items[0]];
    VEC(const struct location *) frames = {0};
    struct map waiting_at = {0}, waiters = {0};
    for (struct java_cursor cursor = {0}; next_java_location(waiter, &cursor);)
        if (origin_of(cursor.location) > ORIGIN_JDK)
            VEC_PUSH(&frames, cursor.location);
    for (size_t i = frames.count; i-- > 0;)
        map_put(&waiting_at, method_key(frames.items[i]), (void *)&frames.items[i]);
    VEC_EACH(&crowd->waiters, index)
        map_put(&waiters, *index, &waiters);
    const struct location *const *nearest = NULL;
    for (size_t i = 0; i < dump->threads.count; i++) {
        const struct location *const *point =
            map_get(&waiters, i) ? NULL : point_of_passing(&waiting_at, &dump->threads.items[i]);
        if (!point || (nearest && point > nearest))
            continue;
        holders->count = point == nearest ? holders->count : 0;
        nearest = point;
        VEC_PUSH(holders, i);
    }
    map_free(&waiting_at);
    map_free(&waiters);
    VEC_FREE(&frames);
}

/* Holders that came another way share no frame. A connection's is likely to be using it. */
static void find_stuck_at_sockets(const struct dump *dump, index_list *holders)
{
    for (size_t i = 0; i < dump->threads.count; i++) {
        const struct dump_thread *thread = &dump->threads.items[i];
        const struct wait *wait = thread->locks.wait;
        if (wait && wait->kind == WAIT_SOCKET && !wait->listening && has_stayed(dump, thread))
            VEC_PUSH(holders, i);
    }
}

static void add_crowd(struct dump *dump, const struct crowd *crowd)
{
    index_list threads = {0};
    find_holders(dump, crowd, &threads);
    if (!threads.count && crowd->is_named)
        find_stuck_at_sockets(dump, &threads);
    bool holders_rest = threads.count > 0;
    VEC_EACH(&threads, index)
        holders_rest &= dump->watched_ns && has_stayed(dump, &dump->threads.items[*index]);
    size_t holder_count = threads.count;
    VEC_EACH(&crowd->waiters, index)
        VEC_PUSH(&threads, *index);
    if (crowd->is_named || holders_rest) {
        struct finding *finding =
            add_finding(dump, FINDING_BOTTLENECK, threads.items, threads.count);
        finding->bottleneck.root = ROOT_INFERRED;
        finding->bottleneck.root_count = holder_count;
        finding->unconfirmed = !dump->watched_ns;
    }
    VEC_FREE(&threads);
}

void find_resource_waits(struct search *search)
{
    struct dump *dump = search->dump;
    struct map by_key = {0};
    struct arena arena = {0};
    VEC(struct crowd *) crowds = {0};
    for (size_t i = 0; i < dump->threads.count; i++) {
        bool is_named;
        uint64_t key = crowd_key(dump, &dump->threads.items[i], &is_named);
        if (!key)
            continue;
        struct crowd *crowd = map_get(&by_key, key);
        if (!crowd) {
            crowd = ARENA_NEW(&arena, struct crowd);
            map_put(&by_key, key, crowd);
            VEC_PUSH(&crowds, crowd);
        }
        crowd->is_named |= is_named;
        VEC_PUSH(&crowd->waiters, i);
    }
    size_t examined = 0;
    VEC_EACH(&crowds, crowd) {
        if ((*crowd)->waiters.count >= LEAST_WAITERS && examined++ < CROWD_LIMIT)
            add_crowd(dump, *crowd);
        VEC_FREE(&(*crowd)->waiters);
    }
    VEC_FREE(&crowds);
    map_free(&by_key);
    arena_free(&arena);
}
