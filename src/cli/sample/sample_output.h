/* Where the profiles of `jpns sample` and `jpns report` go. */
#pragma once

#include "cli/io/output.h"
#include "cli/io/signal_queue.h"
#include "recording/jfr_writer.h"
#include "report/profile/formats.h"

struct profile_file {
    enum format format;
    char *pattern; /* NULL for stdout */
    char *path;    /* the pattern as it was last expanded */
    struct output output;
    bool is_open;
    bool was_written;       /* by the last sample_output_write */
    struct jfr_writer *jfr; /* while a recording is under way */
    bool is_published, has_failed;
};

/* Zero it, then set `options`, and for a sampler the next two. */
struct sample_output {
    const struct options *options;
    const struct stack_table *table;
    const struct signal_queue *signals; /* one of them ends a write that hangs */
    bool impatient;                     /* as if one were queued */

    VEC(struct profile_file) files;
    size_t recordings; /* of those */
    bool failed;       /* some write, ever */
    bool is_hopeless;  /* a reader has left or was given up on, or the only file has failed */
};

/* What a profile must keep for these outputs. */
struct profile_detail profile_detail_of(const struct options *options);

/*
 * Opens the first files, so that a wrong path fails before any work. `pid` may be a guess. Call
 * sample_output_free whether or not it succeeds.
 */
bool sample_output_open(struct sample_output *output, pid_t pid, struct error *error);

/* A sink for events, which go into the recordings. */
void sample_output_record(void *context, const struct event *event);

/*
 * Both date %t at `unix_ns`, and tell the user of failures. The first brings the recordings up to
 * date; `lets_go` of the stack table, so that it can be cleared. The second ends them, and writes
 * the profiles. It gives false if no file has the samples.
 */
void sample_output_flush(struct sample_output *output, pid_t pid, uint64_t unix_ns, bool lets_go);
bool sample_output_write(struct sample_output *output, const struct profile_report *report,
                         uint64_t unix_ns);
/* Says which files that has written. */
void sample_output_announce(const struct sample_output *output);

void sample_output_free(struct sample_output *output);
