#include "dump/findings/deadlock.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "dump/findings/deadlock_words.h"
#include "dump/lock_owners.h"
#include "dump/mounted.h"
#include "dump/unmounted.h"

/*
 * Threads are captured one by one, so a cycle may join waits that never existed together. A round
 * captures its members again, and is quiet if none has run since the round before. The waits read
 * in the first of two quiet rounds were therefore all there at once, among sleeping threads.
 */
enum {
    QUIET_ROUNDS = 2,
    /* The kernel counts no runs for an unmounted virtual thread, so its cycle must also last. */
    QUIET_ROUNDS_UNMOUNTED = 6,
    /* Some blocked threads wake now and then to look at their lock. Later rounds wait for them. */
    ROUND_LIMIT = 24,
    ROUND_PAUSE_MS = 2, /* times the rounds so far */
};

struct member {
    size_t thread;
    size_t owner;
    enum wait_kind kind;
    uint64_t monitor;
    uint64_t run_count, cpu_ns;
    pid_t tid; /* 0 for an unmounted virtual thread */
};

struct candidate {
    struct member *members;
    size_t count;
    int rounds_needed;
    int quiet_rounds;
    bool refuted;
};

typedef VEC(struct candidate) candidate_list;

static size_t awaited_thread(const struct dump *dump, size_t index)
{
    const struct dump_thread *thread = &dump->threads.items[index];
    return thread->locks.wait && thread->end != WALK_NOT_CAPTURED ? thread->locks.wait->owner
                                                                  : NO_THREAD;
}

static struct member member_now(const struct dump *dump, size_t index)
{
    const struct dump_thread *thread = &dump->threads.items[index];
    const struct wait *wait = thread->locks.wait;
    return (struct member){.thread = index,
                           .owner = awaited_thread(dump, index),
                           .kind = wait ? wait->kind : WAIT_PARK,
                           .monitor = wait ? wait->monitor : 0,
                           .run_count = thread->run_count,
                           .cpu_ns = thread->cpu_ns,
                           .tid = thread->thread.tid};
}

static void add_candidate(struct dump *dump, candidate_list *candidates, size_t start)
{
    struct candidate candidate = {.count = 1, .rounds_needed = QUIET_ROUNDS};
    size_t first = start;
    for (size_t at = awaited_thread(dump, start); at != start; at = awaited_thread(dump, at)) {
        candidate.count++;
        first = at < first ? at : first;
    }
    candidate.members = arena_alloc(&dump->arena, candidate.count * sizeof(struct member));
    for (size_t i = 0, at = first; i < candidate.count; at = candidate.members[i++].owner)
        candidate.members[i] = member_now(dump, at);
    VEC_PUSH(candidates, candidate);
}

/* A thread waits for one other at most, so each path is followed once. */
static void find_candidates(struct dump *dump, candidate_list *candidates)
{
    AUTO_FREE size_t *paths = alloc_zeroed(dump->threads.count, sizeof *paths);
    for (size_t start = 0; start < dump->threads.count; start++) {
        size_t at = start;
        for (; at != NO_THREAD && !paths[at]; at = awaited_thread(dump, at))
            paths[at] = start + 1;
        if (at != NO_THREAD && paths[at] == start + 1)
            add_candidate(dump, candidates, at);
    }
}

static bool is_open(const struct candidate *candidate)
{
    return !candidate->refuted && candidate->quiet_rounds < candidate->rounds_needed;
}

static void judge(const struct dump *dump, struct candidate *candidate)
{
    bool quiet = true;
    for (size_t i = 0; i < candidate->count; i++) {
        struct member *before = &candidate->members[i];
        struct member now = member_now(dump, before->thread);
        candidate->refuted |= now.owner != before->owner || now.monitor != before->monitor;
        quiet &= now.kind == before->kind && now.tid == before->tid &&
                 now.run_count == before->run_count && now.cpu_ns == before->cpu_ns;
        if (!now.tid)
            candidate->rounds_needed = QUIET_ROUNDS_UNMOUNTED;
        *before = now;
    }
    candidate->quiet_rounds = quiet ? candidate->quiet_rounds + 1 : 0;
}

/* An unmounted thread that a collection has moved must be looked for again. */
static void capture_afresh(struct dump *dump, const size_t *threads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!dump->threads.items[threads[i]].thread.tid) {
            dump->threads.items[threads[i]].captured = false;
            dump->threads.items[threads[i]].locks = (struct thread_locks){0};
        }
    dump_capture(dump, threads, count);
    bool lost = false;
    for (size_t i = 0; i < count; i++)
        lost |= !dump->threads.items[threads[i]].captured;
    if (lost && dump->options.unmounted_virtual)
        dump_add_unmounted(dump);
    resolve_owners(dump);
}

static void confirm(struct dump *dump, candidate_list *candidates)
{
    VEC(size_t) threads = {0};
    for (uint64_t round = 0; round < ROUND_LIMIT; round++) {
        threads.count = 0;
        VEC_EACH(candidates, candidate)
            for (size_t i = 0; is_open(candidate) && i < candidate->count; i++)
                VEC_PUSH(&threads, candidate->members[i].thread);
        if (!threads.count)
            break;
        if (round >= QUIET_ROUNDS) {
            struct timespec pause = timespec_from_ns(round * ROUND_PAUSE_MS * NS_PER_MS);
            nanosleep(&pause, NULL);
        }
        capture_afresh(dump, threads.items, threads.count);
        VEC_EACH(candidates, candidate)
            if (is_open(candidate))
                judge(dump, candidate);
    }
    VEC_EACH(candidates, candidate)
        candidate->refuted |= is_open(candidate);
    VEC_FREE(&threads);
}

static bool ends_by_timeout(const struct wait *wait)
{
    return wait->timed && !needs_its_lock_back(wait);
}

static void add_cycle(struct dump *dump, const struct candidate *candidate)
{
    size_t *threads = arena_alloc(&dump->arena, candidate->count * sizeof *threads);
    bool timed = false;
    for (size_t i = 0; i < candidate->count; i++) {
        threads[i] = candidate->members[i].thread;
        if (awaited_thread(dump, threads[i]) != candidate->members[i].owner)
            return;
        timed |= ends_by_timeout(dump->threads.items[threads[i]].locks.wait);
    }
    VEC_PUSH(&dump->cycles, {threads, candidate->count, timed});
}

/* For each cycle, the number of threads outside it that wait for good because of it. */
static size_t *count_followers(const struct dump *dump)
{
    enum {
        UNVISITED,
        FREE,
        FIRST_CYCLE
    };
    size_t *counts = alloc_zeroed(dump->cycles.count, sizeof *counts);
    AUTO_FREE size_t *fates = alloc_zeroed(dump->threads.count, sizeof *fates);
    for (size_t i = 0; i < dump->cycles.count; i++)
        for (size_t j = 0; j < dump->cycles.items[i].count; j++)
            fates[dump->cycles.items[i].threads[j]] = FIRST_CYCLE + i;
    for (size_t start = 0; start < dump->threads.count; start++) {
        size_t at = start;
        size_t length = 0;
        for (; at != NO_THREAD && fates[at] == UNVISITED; length++) {
            const struct wait *wait = dump->threads.items[at].locks.wait;
            fates[at] = FREE;
            at = wait && ends_by_timeout(wait) ? NO_THREAD : awaited_thread(dump, at);
        }
        size_t fate = at == NO_THREAD ? FREE : fates[at];
        if (fate == FREE)
            continue;
        counts[fate - FIRST_CYCLE] += length;
        for (at = start; length-- > 0; at = awaited_thread(dump, at))
            fates[at] = fate;
    }
    return counts;
}

/* Unless it was confirmed, such a thread just took the lock between its capture and the read. */
static void drop_false_self_waits(struct dump *dump)
{
    struct map confirmed = {0};
    VEC_EACH(&dump->cycles, cycle)
        map_put(&confirmed, cycle->threads[0], cycle);
    for (size_t i = 0; i < dump->threads.count; i++) {
        struct wait *wait = dump->threads.items[i].locks.wait;
        if (wait && wait->owner == i && !map_get(&confirmed, i)) {
            wait->clue.kind = OWNER_NONE;
            wait_clear_owner(wait);
        }
    }
    map_free(&confirmed);
}

void find_deadlocks(struct dump *dump)
{
    candidate_list candidates = {0};
    find_candidates(dump, &candidates);
    /* A core is one instant already. */
    if (dump->inspection->target->live)
        confirm(dump, &candidates);
    VEC_EACH(&candidates, candidate)
        if (!candidate->refuted)
            add_cycle(dump, candidate);
    VEC_FREE(&candidates);
    drop_false_self_waits(dump);
    if (!dump->cycles.count)
        return;
    AUTO_FREE size_t *followers = count_followers(dump);
    for (size_t i = 0; i < dump->cycles.count; i++)
        if (!dump->cycles.items[i].timed)
            add_deadlock_finding(dump, &dump->cycles.items[i], followers[i]);
}
