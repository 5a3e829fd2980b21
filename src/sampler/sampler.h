/* Samples a live JVM into events. The caller does the waiting, between steps. */
#pragma once

#include "sampler/options.h"
#include "stack/inspection.h"

struct sampler;

/* Borrows the inspection, and all that the options point to. */
struct sampler *sampler_start(struct inspection *inspection, const struct sampler_options *options,
                              struct error *error);
/* Accepts NULL. Call sampler_settle first, if the last events matter. */
void sampler_stop(struct sampler *sampler);

/* Why perf events are not in use although they were wanted, or NULL. */
const char *sampler_fallback_reason(const struct sampler *sampler);
/* Whether the selectors have matched any thread so far. */
bool sampler_has_matched(const struct sampler *sampler);

/* Captures that are not done by this time, on the monotonic clock, count as lost. */
void sampler_end_at(struct sampler *sampler, uint64_t end_ns);
/* When sampler_step next has work, on the monotonic clock. */
uint64_t sampler_deadline(const struct sampler *sampler);
/* False once the JVM has ended. */
bool sampler_step(struct sampler *sampler);

/* A rest is one event, when it ends. This turns out the part of each that has passed so far. */
void sampler_report_rests(struct sampler *sampler);
/* Turns out all that it holds back. Sampling can go on afterwards. */
void sampler_settle(struct sampler *sampler);
/* Call after sampler_settle and stack_table_clear. */
void sampler_forget_stacks(struct sampler *sampler);

/*
 * An inspection remembers all the code that it ever met. This tells when most of that is not in
 * the stack table, and a fresh inspection of the same JVM would give memory back.
 */
bool sampler_inspection_is_bloated(const struct sampler *sampler);
void sampler_use_inspection(struct sampler *sampler, struct inspection *inspection);
