/* Threads that wait behind one. Contention at one instant is normal, so it must have lasted. */
#include "base/cleanup.h"
#include "dump/findings/resource_waits.h"
#include "model/activity.h"

enum {
    LEAST_BEHIND_A_LOCK = 2,
    LEAST_BEHIND_A_SLEEPER = 3,
};

struct queue {
    index_list threads; /* the root, and then those behind it */
    size_t at_locks;
};

static bool is_at_a_lock(const struct wait *wait)
{
    return wait->kind == WAIT_MONITOR || wait->kind == WAIT_LOCK || wait->kind == WAIT_MUTEX ||
           wait->kind == WAIT_CLASS;
}

static bool is_counted(const struct search *search, size_t index)
{
    const struct dump_thread *thread = &search->dump->threads.items[index];
    const struct wait_node *node = &search->graph.nodes[index];
    return node->next != NO_THREAD && !search->graph.nodes[node->root].on_cycle &&
           has_stayed(search->dump, thread) && !is_idle_worker(thread);
}

/* It is the normal course of things to wait for the results of a thread that is at work. */
static bool is_bottleneck(const struct dump *dump, const struct queue *queue)
{
    const struct dump_thread *root = &dump->threads.items[queue->threads.items[0]];
    const struct wait *wait = root->locks.wait;
    if (wait && wait->owner_ended && wait->kind == WAIT_LOCK)
        return has_stayed(dump, root);
    return queue->at_locks >= LEAST_BEHIND_A_LOCK ||
           (queue->threads.count > LEAST_BEHIND_A_SLEEPER && has_stayed(dump, root) &&
            activity_of(dump, root) == ACTIVITY_WAITING);
}

/* All who wait for one abandoned lock make one queue, under the first of them. */
static size_t head_of(const struct dump *dump, struct map *abandoned, size_t root)
{
    struct dump_thread *thread = &dump->threads.items[root];
    const struct wait *wait = thread->locks.wait;
    if (!wait || !wait->owner_ended || wait->kind != WAIT_LOCK)
        return root;
    if (!map_get(abandoned, wait->lock.address))
        map_put(abandoned, wait->lock.address, thread);
    return (size_t)((struct dump_thread *)map_get(abandoned, wait->lock.address) -
                    dump->threads.items);
}

static void add_bottleneck(struct dump *dump, const struct queue *queue)
{
    const struct wait *wait = dump->threads.items[queue->threads.items[0]].locks.wait;
    bool abandoned = wait && wait->owner_ended && wait->kind == WAIT_LOCK;
    struct finding *finding =
        add_finding(dump, FINDING_BOTTLENECK, queue->threads.items, queue->threads.count);
    finding->bottleneck.root = abandoned ? ROOT_ENDED : ROOT_OWNER;
    finding->bottleneck.root_count = !abandoned;
    finding->is_problem = abandoned && !wait->timed;
    finding->unconfirmed = !abandoned && !dump->watched_ns;
}

static int longest_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->thread_count != b->thread_count)
        return a->thread_count < b->thread_count ? 1 : -1;
    return (a->threads[0] > b->threads[0]) - (a->threads[0] < b->threads[0]);
}

void find_bottleneck(struct search *search)
{
    struct dump *dump = search->dump;
    if (!dump->for_why)
        return;
    size_t first = dump->findings.count;
    struct map abandoned = {0};
    AUTO_FREE struct queue *queues = alloc_zeroed(dump->threads.count, sizeof *queues);
    for (size_t i = 0; i < dump->threads.count; i++) {
        size_t root = search->graph.nodes[i].root;
        size_t head = head_of(dump, &abandoned, root);
        bool is_abandoned = root == i && dump->threads.items[i].locks.wait &&
                            dump->threads.items[i].locks.wait->owner_ended;
        if (!is_abandoned && !is_counted(search, i))
            continue;
        if (!queues[head].threads.count)
            VEC_PUSH(&queues[head].threads, head);
        if (i != head)
            VEC_PUSH(&queues[head].threads, i);
        queues[head].at_locks += i != head && is_at_a_lock(dump->threads.items[i].locks.wait);
    }
    for (size_t i = 0; i < dump->threads.count; i++) {
        if (queues[i].threads.count && is_bottleneck(dump, &queues[i]))
            add_bottleneck(dump, &queues[i]);
        VEC_FREE(&queues[i].threads);
    }
    map_free(&abandoned);
    size_t owned = dump->findings.count - first;
    if (owned)
        qsort(dump->findings.items + first, owned, sizeof(struct finding), longest_first);
    find_resource_waits(search);
}
