#include "base/cleanup.h"
#include "dump/findings/cycles.h"

/* The workers of every pool that the cycle hangs on, in the dump's order. */
static void list_workers(const struct search *search, const struct cycle *cycle,
                         index_list *workers)
{
    const struct dump *dump = search->dump;
    AUTO_FREE bool *is_worker = alloc_zeroed(dump->threads.count, sizeof *is_worker);
    wait_graph_knot(&search->graph, dump, cycle, workers);
    VEC_EACH(workers, index) {
        const struct pool *pool = dump->threads.items[*index].locks.wait->pool;
        for (size_t i = 0; pool && i < pool->worker_count && !is_worker[pool->workers[i]]; i++)
            is_worker[pool->workers[i]] = true;
    }
    workers->count = 0;
    for (size_t i = 0; i < dump->threads.count; i++)
        if (is_worker[i])
            VEC_PUSH(workers, i);
}

void find_starvation(struct search *search)
{
    struct dump *dump = search->dump;
    proven_cycles cycles = {0};
    index_list workers = {0};
    prove_cycles(search, true, &cycles);
    VEC_EACH(&cycles, found) {
        list_workers(search, &found->cycle, &workers);
        struct finding *finding =
            add_finding(dump, FINDING_STARVATION, workers.items, workers.count);
        finding->unconfirmed = found->unconfirmed;
        finding->is_problem = !found->unconfirmed && !found->may_end;
        finding->starvation.cycle = found->cycle.threads;
        finding->starvation.cycle_length = found->cycle.count;
        finding->starvation.pool = found->pool;
        finding->starvation.inferred = found->inferred;
        finding->starvation.followers = found->followers;
        VEC_EACH(&workers, index) {
            const struct wait_node *node = &search->graph.nodes[*index];
            finding->starvation.followers -=
                node->root == found->cycle.threads[0] && !node->on_cycle;
        }
        for (size_t i = 0; i < found->cycle.count; i++)
            mention_thread(dump, found->cycle.threads[i]);
    }
    VEC_FREE(&workers);
    VEC_FREE(&cycles);
}
