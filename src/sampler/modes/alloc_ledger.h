/*
 * Gives allocation samples their weights. Where the samples do not tell of every byte, the growth
 * of their thread's own count is spread over them, in proportion to the weights that they came
 * with.
 */
#pragma once

#include "sampler/engine.h"

/* Zero it, set the first three, and call ledger_open. */
struct ledger {
    struct sampled_jvm *jvm;
    struct event_sink sink;
    bool holds_bytes; /* its samples come weighed in bytes, and not in CPU time */

    struct map accounts; /* by tid */
    uint64_t gaps;       /* how many rounds have missed samples */
};

void ledger_open(struct ledger *ledger);
void ledger_add(struct ledger *ledger, const struct event *sample);

/* Turns out the round's samples. `coverage` is the share of the allocations that they saw. */
void ledger_end_round(struct ledger *ledger, double coverage);
/* Turns out the bytes that the thread has allocated since its last sample, if any were missed. */
void ledger_settle(struct ledger *ledger, struct sampled_thread *thread, enum settling settling);

void ledger_free(struct ledger *ledger);
