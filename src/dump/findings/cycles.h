/* Which cycles of the wait graph are real. Deadlocks and starved pools are both such cycles. */
#pragma once

#include "dump/findings/finder.h"

struct proven_cycle {
    struct cycle cycle;
    const struct pool *pool; /* the first one that it passes through, or NULL */
    size_t followers;        /* threads outside it that are stuck behind it */
    bool unconfirmed;        /* neither proven nor refuted, after all looks */
    bool may_end;            /* a pool could grow, or an edge is inferred */
    bool inferred;
};

typedef VEC(struct proven_cycle) proven_cycles;

/* Gives the cycles with a pool, or those without; or none yet, if it asks for a second look. */
void prove_cycles(struct search *search, bool with_pool, proven_cycles *cycles);
