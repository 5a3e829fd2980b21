/* A JVM that should have ended: its exit has begun and hangs, or only idle threads keep it. */
#include <string.h>

#include "base/clock.h"
#include "dump/findings/finder.h"
#include "model/activity.h"

#define SLOW_EXIT_NS (STALL_MS * NS_PER_MS)

static bool is_named(const struct dump_thread *thread, const char *name)
{
    return thread->thread.name && strcmp(thread->thread.name, name) == 0;
}

/* Later callers of exit wait for the lock that the first one holds. */
static size_t find_exiting(const struct dump *dump)
{
    size_t found = NO_THREAD;
    for (size_t i = 0; i < dump->threads.count; i++) {
        const struct dump_thread *thread = &dump->threads.items[i];
        const struct location *call =
            !(thread->topics & TOPIC_SHUTDOWN) ||
                    (thread->thread.state == STATE_BLOCKED && found != NO_THREAD)
                ? NULL
                : find_call(thread, "java.lang.Shutdown", "");
        if (call && (is_call(call, NULL, "run") || is_call(call, NULL, "halt") ||
                     is_call(call, NULL, "beforeHalt")))
            found = i;
    }
    return found;
}

static void add_path(const struct search *search, size_t from, index_list *threads)
{
    for (size_t at = from; at != NO_THREAD; at = search->graph.nodes[at].next) {
        VEC_EACH(threads, known)
            if (*known == at)
                return;
        VEC_PUSH(threads, at);
    }
}

static bool is_inside_vm(const struct dump_thread *thread)
{
    for (size_t i = 0; i < thread->frame_count && !is_java(physical_location(thread, i)); i++)
        if (physical_location(thread, i)->in_vm)
            return thread->thread.java_thread;
    return false;
}

/* Where the VM's own mutexes can be read, the same hang is also a cycle, which says less. */
static void drop_deadlock_of(struct search *search, size_t member)
{
    struct dump *dump = search->dump;
    size_t kept = 0;
    VEC_EACH(&dump->findings, finding)
        if (finding->kind != FINDING_DEADLOCK ||
            finding->threads[0] != search->graph.nodes[member].root)
            dump->findings.items[kept++] = *finding;
    dump->findings.count = kept;
}

static void find_hung_exit(struct search *search, size_t exiting)
{
    struct dump *dump = search->dump;
    const struct safepoint *safepoint = &dump->safepoint;
    index_list threads = {0};
    bool in_vm = safepoint->phase == SAFEPOINT_INSIDE && safepoint->vm_thread != NO_THREAD &&
                 find_call(&dump->threads.items[exiting], "java.lang.Shutdown", "halt");
    size_t first = in_vm ? safepoint->vm_thread : search->graph.nodes[exiting].next;
    if (!in_vm && dump->target.live &&
        waited_ns(dump, &dump->threads.items[exiting]) < SLOW_EXIT_NS)
        return;
    add_path(search, first == NO_THREAD ? exiting : first, &threads);
    /* Once the VM thread runs the exit, a Java thread that has entered the VM never returns. */
    size_t last = threads.items[threads.count - 1];
    bool is_caught = in_vm && last != first && is_inside_vm(&dump->threads.items[last]);
    if (is_caught)
        drop_deadlock_of(search, last);
    mention_thread(dump, exiting);
    struct finding *finding = add_finding(dump, FINDING_EXIT, threads.items, threads.count);
    finding->exit.exiting = exiting;
    finding->is_problem = is_caught && (safepoint->lasted || !dump->target.live);
    VEC_EACH(&dump->findings, other)
        if (other->kind == FINDING_DEADLOCK &&
            other->threads[0] == search->graph.nodes[exiting].root)
            finding->is_problem |= other->is_problem;
    finding->unconfirmed = !finding->is_problem && !dump->target.live;
    VEC_FREE(&threads);
}

/* A server's main thread often returns too, but then some thread listens or is at work. */
static void find_forgotten_threads(struct dump *dump)
{
    index_list keepers = {0};
    bool has_purpose = false, has_others = false;
    for (size_t i = 0; i < dump->threads.count && !has_purpose; i++) {
        const struct dump_thread *thread = &dump->threads.items[i];
        const struct thread *own = &thread->thread;
        if ((!own->java_thread && !own->is_virtual) || is_named(thread, "DestroyJavaVM") ||
            thread->exited)
            continue;
        enum activity activity = activity_of(dump, thread);
        bool may_serve = !own->object || !thread->captured || activity == ACTIVITY_LISTENING;
        if (!may_serve && own->daemon)
            has_others |= activity != ACTIVITY_HOUSEKEEPING &&
                          (activity != ACTIVITY_IDLE || own->state != STATE_WAITING);
        else if (!may_serve && activity == ACTIVITY_IDLE && own->state == STATE_WAITING &&
                 (!dump->watched_ns || thread->history.unmoved))
            VEC_PUSH(&keepers, i);
        else
            has_purpose = true;
    }
    /* A worker that was just woken still looks idle, unless it has been seen to sleep on. */
    bool have_slept = true;
    VEC_EACH(&keepers, index)
        have_slept &=
            !dump->target.live || waited_ns(dump, &dump->threads.items[*index]) >= SLOW_EXIT_NS / 5;
    if (keepers.count && !has_purpose && have_slept) {
        struct finding *finding = add_finding(dump, FINDING_EXIT, keepers.items, keepers.count);
        finding->exit.exiting = NO_THREAD;
        finding->is_problem = !has_others;
    }
    VEC_FREE(&keepers);
}

void find_exit(struct search *search)
{
    struct dump *dump = search->dump;
    /* A stall that lasts has its threads captured again, and may then turn out to be an exit. */
    if (dump->crash || awaits_safepoint(search))
        return;
    size_t exiting = find_exiting(dump);
    if (exiting != NO_THREAD) {
        find_hung_exit(search, exiting);
        return;
    }
    /* The launcher's thread takes this name once main has returned. */
    VEC_EACH(&dump->threads, thread)
        if (is_named(thread, "DestroyJavaVM"))
            find_forgotten_threads(dump);
}
