#include "base/clock.h"
#include "dump/findings/finder.h"

/*
 * Threads are captured one by one, so a cycle may join waits that never existed together. It is
 * therefore looked at again. If no member has run from one look to the second after it, the waits
 * that were read in between were all there at once.
 */
enum {
    QUIET_LOOKS = 2,
    /* The kernel counts no runs for an unmounted virtual thread, so its cycle must also last. */
    QUIET_LOOKS_UNMOUNTED = 6,
    /* Some blocked threads wake now and then to look at their lock. Later looks wait for them. */
    LOOK_LIMIT = 24,
    LOOK_PAUSE_MS = 2, /* times the looks so far */
};

static bool is_proven(const struct dump *dump, const struct cycle *cycle)
{
    unsigned since = 0, until = UINT32_MAX, needed = QUIET_LOOKS;
    for (size_t i = 0; i < cycle->count; i++) {
        const struct dump_thread *thread = &dump->threads.items[cycle->threads[i]];
        since = thread->asleep_since_look > since ? thread->asleep_since_look : since;
        until = thread->last_look < until ? thread->last_look : until;
        needed = thread->thread.tid ? needed : QUIET_LOOKS_UNMOUNTED;
    }
    /* A core is one instant already. */
    return !dump->target.live || until >= since + needed;
}

static size_t count_followers(const struct search *search, size_t first)
{
    size_t count = 0;
    for (size_t i = 0; i < search->dump->threads.count; i++) {
        const struct wait_node *node = &search->graph.nodes[i];
        count += node->root == first && node->stuck && !node->on_cycle;
    }
    return count;
}

void find_deadlock(struct search *search)
{
    struct dump *dump = search->dump;
    dump->cycles.count = 0;
    VEC_EACH(&search->graph.cycles, first) {
        struct cycle cycle = wait_graph_cycle(&search->graph, *first, &dump->arena);
        if (is_proven(dump, &cycle))
            VEC_PUSH(&dump->cycles, cycle);
        else
            for (size_t i = 0; i < cycle.count; i++)
                VEC_PUSH(&search->look.threads, cycle.threads[i]);
    }
    search->look.wanted = search->look.threads.count && search->looks < LOOK_LIMIT;
    search->look.pause_ns =
        search->looks < QUIET_LOOKS ? 0 : NS_PER_MS * LOOK_PAUSE_MS * search->looks;
    VEC_EACH(&dump->cycles, cycle)
        if (!search->look.wanted && !cycle->timed) {
            struct finding *finding =
                add_finding(dump, FINDING_DEADLOCK, cycle->threads, cycle->count);
            finding->is_problem = true;
            finding->deadlock.followers = count_followers(search, cycle->threads[0]);
        }
}
