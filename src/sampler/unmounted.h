/*
 * Wall time of unmounted virtual threads. Nothing tells which of them have run, so a pass reads
 * them all, as often as a small share of a core allows, and its stacks count until the next.
 */
#pragma once

#include "sampler/engine.h"

/* Zero it, then set `jvm`. */
struct unmounted_sampler {
    struct sampled_jvm *jvm;
    uint64_t due_ns;
    uint64_t reported_ns;
    VEC(struct event) samples; /* of the last pass; each counts its threads */
    uint64_t unread;           /* threads that it listed and could not read */
    bool warned;
};

/* Makes a pass, and sets `due_ns`. */
void unmounted_sample(struct unmounted_sampler *sampler);
void unmounted_settle(struct unmounted_sampler *sampler, enum settling settling);
void unmounted_free(struct unmounted_sampler *sampler);
