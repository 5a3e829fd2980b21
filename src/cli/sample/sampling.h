/* Samplers with their inspections and one profile, as `sample` and `top` both need them. */
#pragma once

#include "cli/options/options.h"
#include "model/profile.h"
#include "sampler/sampler.h"

struct adopted_jvm {
    struct inspection *inspection;
    char *title;
    struct sampler *sampler; /* NULL while stopped */
};

struct sampling {
    const struct options *options;
    VEC(struct adopted_jvm) jvms;
    bool matched; /* --thread has matched a thread of some JVM */
    bool reported_fallback;
    struct stack_table table;
    struct profile profile;
    struct event_sink recording; /* gets the events too, if it is set */
    struct stack_table totals;   /* see sampling_keep_only_totals */
};

void sampling_init(struct sampling *sampling, const struct options *options,
                   struct profile_detail detail);

/* The profile then has no frames and no threads, and so outlasts sampling_forget_stacks. */
void sampling_keep_only_totals(struct sampling *sampling);

/* Takes the inspection over, and closes those of JVMs that are no longer sampled. */
void sampling_adopt(struct sampling *sampling, struct inspection *inspection);

/* The JVM that was adopted last. */
static inline struct adopted_jvm *sampling_newest(const struct sampling *sampling)
{
    return &sampling->jvms.items[sampling->jvms.count - 1];
}

/* Starts to sample the newest JVM. */
bool sampling_start(struct sampling *sampling, enum sample_mode mode, struct error *error);
/* The number of JVMs that are being sampled. */
size_t sampling_active(const struct sampling *sampling);
bool sampling_follows(const struct sampling *sampling, pid_t pid);
/* When sampling_step next has work, or UINT64_MAX. */
uint64_t sampling_deadline(const struct sampling *sampling);
/* On meeting a JVM that has ended, stops sampling it and gives its pid. Otherwise gives 0. */
pid_t sampling_step(struct sampling *sampling);
/* See sampler_report_rests. */
void sampling_report_rests(struct sampling *sampling);
/* Brings the profile up to date. */
void sampling_settle(struct sampling *sampling);
/* Leaves the profile complete. Does nothing if sampling is stopped. */
void sampling_stop(struct sampling *sampling);

/* Tells the user, once, if perf events could not be had. */
void sampling_report_fallback(struct sampling *sampling);

/* Empties the stack table, and gives back the memory that code long gone still holds. */
void sampling_forget_stacks(struct sampling *sampling);
/* Empties the profile too. */
void sampling_begin_again(struct sampling *sampling);

void sampling_free(struct sampling *sampling);
