/*
 * Threads are captured one by one, so a cycle may join waits that never existed together. It is
 * therefore looked at again. If each member stayed in its wait from one look to the second after
 * it, the owners that were read in between were all there at once.
 */
#include "dump/findings/cycles.h"

#include "base/clock.h"

enum {
    UNBROKEN_LOOKS = 2,
    /* Nothing shows whether an unmounted virtual thread ran, so its cycle must also last. */
    UNBROKEN_LOOKS_UNMOUNTED = 6,
    /* So must a pool's, since a worker may be about to start. */
    UNBROKEN_LOOKS_POOL = 6,
    /*
     * A thread that signals keep waking shows no unbroken wait for a monitor. But threads that are
     * always found holding what the next one wants cannot be getting past each other.
     */
    AGREEING_LOOKS = 12,
    ELUSIVE_LOOKS = 10,
    LOOK_LIMIT = 24,
    LOOK_PAUSE_MS = 2, /* times the looks so far */
};

static bool is_proven(const struct dump *dump, const index_list *knot, bool with_pool)
{
    unsigned since = 0, until = UINT32_MAX, agreeing = UINT32_MAX;
    unsigned needed = with_pool ? UNBROKEN_LOOKS_POOL : UNBROKEN_LOOKS;
    VEC_EACH(knot, index) {
        const struct dump_thread *thread = &dump->threads.items[*index];
        const struct wait_evidence *evidence = &thread->evidence;
        since = evidence->unbroken_since > since ? evidence->unbroken_since : since;
        until = evidence->last_look < until ? evidence->last_look : until;
        agreeing = evidence->agreeing < agreeing ? evidence->agreeing : agreeing;
        needed = thread->thread.tid ? needed : UNBROKEN_LOOKS_UNMOUNTED;
    }
    /* A core is one instant already. */
    return !dump->target.live || until >= since + needed ||
           (knot->count > 1 && agreeing >= AGREEING_LOOKS);
}

static struct proven_cycle describe(const struct search *search, struct cycle cycle,
                                    const index_list *knot)
{
    const struct dump *dump = search->dump;
    struct proven_cycle found = {.cycle = cycle};
    for (size_t i = 0; i < knot->count; i++) {
        const struct wait *wait = dump->threads.items[knot->items[i]].locks.wait;
        found.pool = found.pool || i >= cycle.count ? found.pool : wait->pool;
        found.inferred |= wait->inferred;
        found.may_end |= wait->inferred || (wait->pool && wait->pool->can_grow);
    }
    for (size_t i = 0; i < dump->threads.count; i++) {
        const struct wait_node *node = &search->graph.nodes[i];
        found.followers += node->root == cycle.threads[0] && node->stuck && !node->on_cycle;
    }
    return found;
}

/* One that has no stack is waiting for a CPU, which takes long on a busy machine. */
static bool is_worth_a_look(const struct search *search, size_t index)
{
    const struct dump_thread *thread = &search->dump->threads.items[index];
    return thread->evidence.elusive && (search->looks < ELUSIVE_LOOKS || !thread->frame_count);
}

/* A thread that is awake inside a lock's code is no part of the graph, and so may hide a cycle. */
static void look_for_elusive_threads(struct search *search)
{
    const struct dump *dump = search->dump;
    size_t before = search->look.threads.count;
    bool is_awaited = false;
    for (size_t i = 0; i < dump->threads.count; i++) {
        size_t next = search->graph.nodes[i].next;
        is_awaited |= next != NO_THREAD && is_worth_a_look(search, next);
        if (is_worth_a_look(search, i))
            VEC_PUSH(&search->look.threads, i);
    }
    if (!is_awaited && search->look.threads.count < before + 2)
        search->look.threads.count = before;
}

void prove_cycles(struct search *search, bool with_pool, proven_cycles *cycles)
{
    struct dump *dump = search->dump;
    struct second_look *look = &search->look;
    index_list knot = {0};
    VEC_EACH(&search->graph.cycles, first) {
        struct cycle cycle = wait_graph_cycle(&search->graph, *first, &dump->arena);
        wait_graph_knot(&search->graph, dump, &cycle, &knot);
        struct proven_cycle found = describe(search, cycle, &knot);
        if ((found.pool != NULL) != with_pool || (with_pool && cycle.timed))
            continue;
        found.unconfirmed = !is_proven(dump, &knot, with_pool);
        for (size_t i = 0; found.unconfirmed && i < knot.count; i++)
            VEC_PUSH(&look->threads, knot.items[i]);
        /* A thread that seems to wait for itself has most often just got its lock. */
        if (!found.unconfirmed || (!cycle.timed && (cycle.count > 1 || with_pool)))
            VEC_PUSH(cycles, found);
    }
    VEC_FREE(&knot);
    bool takes_time = look->threads.count;
    if (!with_pool && dump->target.live)
        look_for_elusive_threads(search);
    VEC_EACH(&look->threads, index)
        takes_time |= !dump->threads.items[*index].frame_count;
    if (takes_time && search->looks >= UNBROKEN_LOOKS)
        look->pause_ns = NS_PER_MS * LOOK_PAUSE_MS * search->looks;
    look->wanted = look->threads.count && search->looks < LOOK_LIMIT;
    cycles->count = look->wanted ? 0 : cycles->count;
}
