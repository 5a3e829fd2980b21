#include "dump/findings/cycles.h"

void find_deadlock(struct search *search)
{
    struct dump *dump = search->dump;
    proven_cycles cycles = {0};
    prove_cycles(search, false, &cycles);
    VEC_EACH(&cycles, found) {
        const struct cycle *cycle = &found->cycle;
        if (!found->unconfirmed)
            VEC_PUSH(&dump->cycles, *cycle);
        if (cycle->timed)
            continue;
        /* Of a lock's several readers, the one on the cycle is the one to name. */
        for (size_t i = 0; i < cycle->count; i++)
            wait_set_owner(dump->threads.items[cycle->threads[i]].locks.wait, dump,
                           cycle->threads[(i + 1) % cycle->count]);
        struct finding *finding = add_finding(dump, FINDING_DEADLOCK, cycle->threads, cycle->count);
        finding->unconfirmed = found->unconfirmed;
        finding->is_problem = !found->unconfirmed && !found->may_end;
        finding->deadlock.followers = found->followers;
    }
    VEC_FREE(&cycles);
}
