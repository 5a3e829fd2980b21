/* A sampler with its inspection and its profile, as `sample` and `top` both need them. */
#pragma once

#include "cli/options/options.h"
#include "model/profile.h"
#include "sampler/sampler.h"

struct sampling {
    const struct options *options;
    struct inspection *inspection;
    char *title;
    struct sampler *sampler; /* NULL while stopped */
    struct stack_table table;
    struct profile profile;
};

void sampling_init(struct sampling *sampling, const struct options *options,
                   struct profile_detail detail);

/* Takes the inspection over, in place of any earlier one. Sampling must be stopped. */
void sampling_adopt(struct sampling *sampling, struct inspection *inspection);

bool sampling_start(struct sampling *sampling, enum sample_mode mode, struct error *error);
/* Leaves the profile complete. Does nothing if sampling is stopped. */
void sampling_stop(struct sampling *sampling);

/* Tells the user if perf events could not be had. */
void sampling_report_fallback(const struct sampling *sampling);

/* Empties the profile, and gives back the memory that code long gone still holds. */
void sampling_begin_again(struct sampling *sampling);

void sampling_free(struct sampling *sampling);
