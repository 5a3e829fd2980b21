/* Threads that wait for another process, where that one cannot go on or shows no sign of it. */
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "dump/findings/finder.h"
#include "model/outside.h"

enum {
    /* Whoever starts a child takes a moment to begin reading from it. */
    SETTLED_MS = 300,
    /* A slow reader leaves a pipe full for long: it takes some thousand bytes at a time. */
    STALLED_OUTPUT_MS = 5000,
    STALLED_CHILD_MS = 60000,

    LOOK_MARGIN_MS = 30,
};

struct suspicion {
    enum process_cause cause;
    bool is_certain;
    uint64_t lasted_ms, needed_ms;
};

static bool jvm_uses_pipe(const struct dump *dump, uint64_t inode)
{
    VEC_EACH(&dump->threads, thread) {
        const struct wait *wait = thread->locks.wait;
        if (wait && wait->kind == WAIT_PIPE && wait->outside->inode == inode)
            return true;
    }
    return false;
}

static bool has_alternatives(const struct outside_wait *wait)
{
    for (; wait; wait = wait->process ? wait->process->wait : NULL)
        if (wait->has_alternatives || (wait->process && wait->process->state == 'R'))
            return true;
    return false;
}

/* What the last process of the chain says of it. */
static bool suspect_process(const struct dump *dump, const struct outside_wait *wait,
                            struct suspicion *found)
{
    const struct other_process *last = last_process(wait);
    const struct outside_wait *pipe = last ? last->wait : NULL;
    if (!last)
        return false;
    *found = (struct suspicion){PROCESS_STOPPED, last->state == 'T' && !has_alternatives(wait),
                                last->idle_ms, SETTLED_MS};
    if (is_stopped(last))
        return true;
    if (!pipe || !pipe->ends_in_jvm || jvm_uses_pipe(dump, pipe->inode))
        return false;
    if (pipe->action == IO_WRITE) {
        found->cause = PROCESS_UNREAD_OUTPUT;
        found->is_certain = pipe->never_read && !has_alternatives(wait);
        found->needed_ms = pipe->never_read ? SETTLED_MS : STALLED_CHILD_MS;
        return true;
    }
    /* A helper that waits for its next command looks the same, but has a thread to itself. */
    found->cause = PROCESS_AWAITS_INPUT;
    found->needed_ms = MAX(SETTLED_MS, dump->watched_ns / NS_PER_MS * 3 / 4);
    return wait->started_it;
}

static bool suspect(const struct search *search, const struct dump_thread *thread,
                    struct suspicion *found)
{
    const struct wait *wait = thread->locks.wait;
    const struct outside_wait *outside = wait ? wait->outside : NULL;
    if (!outside || wait->timed || wait->listening)
        return false;
    if (suspect_process(search->dump, outside, found))
        return true;
    *found = (struct suspicion){PROCESS_HOLDS_LOCK, false, thread->idle_ms * thread->idle_known,
                                search->dump->target.live ? SETTLED_MS : 0};
    /* Where the kernel keeps no such time, a pause that the thread slept through stands in. */
    if (!thread->idle_known && search->looks &&
        thread->evidence.last_look > thread->evidence.unbroken_since)
        found->lasted_ms = SETTLED_MS;
    if (outside->kind == WAIT_FILE_LOCK)
        return true;
    found->cause = PROCESS_UNREAD_STDOUT;
    found->is_certain = outside->never_read && outside->process && !has_alternatives(outside);
    found->needed_ms = outside->never_read ? SETTLED_MS : STALLED_OUTPUT_MS;
    return outside->kind == WAIT_PIPE && outside->action == IO_WRITE &&
           (outside->descriptor == 1 || outside->descriptor == 2);
}

/* A child whose two pipes each have a thread of the JVM is one finding, and so is a shared lock. */
static bool joins_earlier(struct dump *dump, size_t index, enum process_cause cause)
{
    const struct outside_wait *wait = dump->threads.items[index].locks.wait->outside;
    VEC_EACH(&dump->findings, finding) {
        if (finding->kind != FINDING_PROCESS || finding->process.cause != cause)
            continue;
        const struct other_process *known = last_process(finding->process.wait);
        if (!known || !wait->process || known->pid != last_process(wait)->pid)
            continue;
        size_t *threads = arena_alloc(&dump->arena, (finding->thread_count + 1) * sizeof *threads);
        memcpy(threads, finding->threads, finding->thread_count * sizeof *threads);
        threads[finding->thread_count++] = index;
        finding->threads = threads;
        dump->threads.items[index].selected = true;
        return true;
    }
    return false;
}

static void report(struct search *search, bool waiters_for_the_end)
{
    struct dump *dump = search->dump;
    for (size_t i = 0; i < dump->threads.count; i++) {
        const struct dump_thread *thread = &dump->threads.items[i];
        struct suspicion found;
        if (!suspect(search, thread, &found) || found.lasted_ms < found.needed_ms ||
            (thread->locks.wait->outside->kind == WAIT_PROCESS) != waiters_for_the_end ||
            joins_earlier(dump, i, found.cause))
            continue;
        struct finding *finding = add_finding(dump, FINDING_PROCESS, &i, 1);
        finding->is_problem = found.is_certain;
        finding->process.cause = found.cause;
        finding->process.wait = thread->locks.wait->outside;
        finding->process.lasted_ms = found.lasted_ms;
    }
}

void find_process(struct search *search)
{
    /* A stopped thread still shows the call that it was in, even if that call had finished. */
    if (search->dump->vitals.stopped_by != NOT_STOPPED)
        return;
    for (size_t i = 0; i < search->dump->threads.count && !search->looks; i++) {
        struct suspicion found;
        if (!suspect(search, &search->dump->threads.items[i], &found) ||
            found.lasted_ms >= found.needed_ms || found.needed_ms > SETTLED_MS)
            continue;
        VEC_PUSH(&search->look.threads, i);
        search->look.pause_ns =
            MAX(search->look.pause_ns, (SETTLED_MS - found.lasted_ms + LOOK_MARGIN_MS) * NS_PER_MS);
    }
    search->look.wanted = search->look.threads.count > 0;
    if (search->look.wanted)
        return;
    report(search, true);
    report(search, false);
}
