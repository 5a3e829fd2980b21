#include "model/wait_graph.h"

#include "base/cleanup.h"

/* The wait of a thread that could not be captured may be long over. */
static const struct wait *wait_of(const struct dump *dump, size_t index)
{
    const struct dump_thread *thread = &dump->threads.items[index];
    return thread->frame_count ? thread->locks.wait : NULL;
}

static size_t first_blocker(const struct wait *wait)
{
    return wait->owner == NO_THREAD && wait->blocker_count ? wait->blockers[0] : wait->owner;
}

/* A thread that is stuck and keeps this wait from ending, or NO_THREAD. */
static size_t stuck_blocker(const struct wait_node *nodes, const struct wait *wait)
{
    size_t found = wait->owner != NO_THREAD && nodes[wait->owner].stuck ? wait->owner : NO_THREAD;
    for (size_t i = 0; i < wait->blocker_count; i++) {
        if (!nodes[wait->blockers[i]].stuck && wait->pool)
            return NO_THREAD;
        if (nodes[wait->blockers[i]].stuck && found == NO_THREAD)
            found = wait->blockers[i];
    }
    return found;
}

/* Every waiter counts as stuck until it turns out that nothing stuck is in its way. */
static void choose_edges(struct wait_node *nodes, const struct dump *dump)
{
    size_t count = dump->threads.count;
    VEC(size_t) waiters = {0};
    for (size_t i = 0; i < count; i++) {
        const struct wait *wait = wait_of(dump, i);
        nodes[i] = (struct wait_node){.next = wait ? first_blocker(wait) : NO_THREAD,
                                      .root = NO_THREAD,
                                      .stuck = wait && !ends_by_timeout(wait)};
        if (nodes[i].stuck)
            VEC_PUSH(&waiters, i);
    }
    for (size_t before = 0; waiters.count != before;) {
        before = waiters.count;
        waiters.count = 0;
        for (size_t i = 0; i < before; i++) {
            size_t index = waiters.items[i];
            const struct wait *wait = wait_of(dump, index);
            size_t blocker = stuck_blocker(nodes, wait);
            nodes[index].stuck = blocker != NO_THREAD;
            nodes[index].next = nodes[index].stuck ? blocker : first_blocker(wait);
            if (nodes[index].stuck)
                waiters.items[waiters.count++] = index;
        }
    }
    VEC_FREE(&waiters);
}

static size_t mark_cycle(struct wait_graph *graph, size_t member)
{
    size_t first = member;
    for (size_t at = member; !graph->nodes[at].on_cycle; at = graph->nodes[at].next) {
        graph->nodes[at].on_cycle = true;
        first = at < first ? at : first;
    }
    VEC_PUSH(&graph->cycles, first);
    return first;
}

void wait_graph_build(struct wait_graph *graph, const struct dump *dump)
{
    struct wait_node *nodes = alloc_zeroed(dump->threads.count, sizeof *nodes);
    AUTO_FREE bool *visited = alloc_zeroed(dump->threads.count, sizeof *visited);
    *graph = (struct wait_graph){.nodes = nodes};
    choose_edges(nodes, dump);
    for (size_t start = 0; start < dump->threads.count; start++) {
        size_t end = start;
        for (; !visited[end] && nodes[end].next != NO_THREAD; end = nodes[end].next)
            visited[end] = true;
        size_t root = nodes[end].next == NO_THREAD ? end : nodes[end].root;
        if (root == NO_THREAD)
            root = mark_cycle(graph, end);
        for (size_t at = start; at != NO_THREAD && nodes[at].root == NO_THREAD; at = nodes[at].next)
            nodes[at].root = root;
    }
}

void wait_graph_free(struct wait_graph *graph)
{
    free(graph->nodes);
    VEC_FREE(&graph->cycles);
}

struct cycle wait_graph_cycle(const struct wait_graph *graph, size_t first, struct arena *arena)
{
    size_t count = 1;
    for (size_t at = graph->nodes[first].next; at != first; at = graph->nodes[at].next)
        count++;
    size_t *threads = arena_alloc(arena, count * sizeof *threads);
    for (size_t i = 0, at = first; i < count; i++, at = graph->nodes[at].next)
        threads[i] = at;
    return (struct cycle){threads, count, !graph->nodes[first].stuck};
}

static void add_once(index_list *list, struct map *seen, size_t index)
{
    if (!map_get(seen, index))
        VEC_PUSH(list, index);
    map_put(seen, index, list);
}

void wait_graph_knot(const struct wait_graph *graph, const struct dump *dump,
                     const struct cycle *cycle, index_list *knot)
{
    struct map seen = {0}; /* threads by index, and pools by address */
    knot->count = 0;
    for (size_t i = 0; i < cycle->count; i++)
        add_once(knot, &seen, cycle->threads[i]);
    for (size_t i = 0; i < knot->count && !cycle->timed; i++) {
        const struct wait *wait = wait_of(dump, knot->items[i]);
        add_once(knot, &seen, graph->nodes[knot->items[i]].next);
        if (!wait->pool || map_get(&seen, (uintptr_t)wait->pool))
            continue;
        map_put(&seen, (uintptr_t)wait->pool, knot);
        for (size_t j = 0; j < wait->blocker_count; j++)
            add_once(knot, &seen, wait->blockers[j]);
    }
    map_free(&seen);
}
