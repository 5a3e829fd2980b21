/* Where the profiles of `jpns sample` go. */
#pragma once

#include "cli/io/output.h"
#include "cli/io/signal_queue.h"
#include "report/profile/formats.h"

struct sample_output {
    const struct options *options;
    char *pattern; /* NULL for stdout */
    char *path;    /* the pattern as it was last expanded */
    struct output output;
    bool is_open;
    const struct signal_queue *signals; /* one of them ends a write that hangs */
    bool impatient;                     /* as if one were queued */
    bool reader_left;                   /* or was given up on */
};

/* What a profile must keep for these outputs. */
struct profile_detail profile_detail_of(const struct options *options);

/*
 * Opens the first file, so that a wrong path fails before any sampling. `pid` may be a guess.
 * Call sample_output_free whether or not it succeeds.
 */
bool sample_output_open(struct sample_output *output, const struct options *options, pid_t pid,
                        const struct signal_queue *signals, struct error *error);

/* Writes one profile, which %t dates at `unix_ns`. Tells the user of a failure. */
bool sample_output_write(struct sample_output *output, const struct profile_report *report,
                         uint64_t unix_ns);

void sample_output_free(struct sample_output *output);
