#include "dump/findings/cycles.h"

void find_starvation(struct search *search)
{
    struct dump *dump = search->dump;
    proven_cycles cycles = {0};
    prove_cycles(search, true, &cycles);
    VEC_EACH(&cycles, found) {
        const struct pool *pool = found->pool;
        struct finding *finding =
            add_finding(dump, FINDING_STARVATION, pool->workers, pool->worker_count);
        finding->unconfirmed = found->unconfirmed;
        finding->is_problem = !found->unconfirmed && !found->may_end;
        finding->starvation.cycle = found->cycle.threads;
        finding->starvation.cycle_length = found->cycle.count;
        finding->starvation.pool = pool;
        finding->starvation.inferred = found->inferred;
        finding->starvation.followers = found->followers;
        for (size_t i = 0; i < pool->worker_count; i++) {
            const struct wait_node *node = &search->graph.nodes[pool->workers[i]];
            finding->starvation.followers -=
                node->root == found->cycle.threads[0] && !node->on_cycle;
        }
        for (size_t i = 0; i < found->cycle.count; i++)
            mention_thread(dump, found->cycle.threads[i]);
    }
    VEC_FREE(&cycles);
}
