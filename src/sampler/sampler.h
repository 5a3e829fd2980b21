/* Samples a live JVM into a profile. The caller does the waiting, between steps. */
#pragma once

#include "model/profile.h"
#include "stack/inspection.h"

struct sampler_options {
    double rate;
    bool wall;
    bool may_use_perf, must_use_perf;
    bool may_stop;
    bool at_once; /* load symbols as samples need them, which delays those, and not beforehand */
    const char *const *selectors;
    size_t selector_count;
};

struct sampler;

/* Borrows the inspection and the profile, and adds to whatever the profile holds. */
struct sampler *sampler_start(struct inspection *inspection, struct profile *profile,
                              const struct sampler_options *options, struct error *error);
/* Accepts NULL. Call sampler_settle first, if the profile matters. */
void sampler_stop(struct sampler *sampler);

/* Why perf events are not in use although they were wanted, or NULL. */
const char *sampler_fallback_reason(const struct sampler *sampler);
/* Whether the selectors have matched any thread so far. */
bool sampler_has_matched(const struct sampler *sampler);

/* When sampler_step next has work, on the monotonic clock. */
uint64_t sampler_deadline(const struct sampler *sampler);
/* False once the JVM has ended. */
bool sampler_step(struct sampler *sampler);

/* Brings the profile up to now, so that it can be written. Sampling can go on afterwards. */
void sampler_settle(struct sampler *sampler);
/* Empties the profile. */
void sampler_clear_profile(struct sampler *sampler);

/*
 * An inspection remembers all the code that it ever met. This tells when most of that played no
 * part in the profile, and a fresh inspection of the same JVM would give memory back.
 */
bool sampler_inspection_is_bloated(const struct sampler *sampler);
void sampler_use_inspection(struct sampler *sampler, struct inspection *inspection);
