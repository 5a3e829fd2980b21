/*
 * Where a result goes. Open it before the work starts, so that a wrong path costs nothing.
 *
 * A regular file appears whole or not at all, and a kill leaves no temporary file. Devices and
 * FIFOs are written in place. A symbolic link is followed only if it is the user's own or root's.
 */
#pragma once

#include "base/writer.h"
#include "cli/options/options.h"

struct output {
    struct writer writer; /* write the result here */
    char *path;           /* as given; NULL for stdout */
    /* For a regular file, whose writer fills a nameless draft: */
    int directory; /* -1 when writing in place */
    char *name;
    int existing; /* the file to be replaced, or -1 */
    bool is_private;
};

#define OUTPUT_CLOSED ((struct output){.writer.descriptor = -1, .directory = -1, .existing = -1})

/* NULL and "-" are stdout. On failure there is nothing to close. */
bool output_open(struct output *output, const char *path, struct error *error);
/* The same, for secrets: the file is for its owner alone, whatever it replaces. */
bool output_open_private(struct output *output, const char *path, struct error *error);
/* Flushes, and puts the file in its place. */
bool output_commit(struct output *output, struct error *error);
/* Commits what there is so far. The writer then goes on in the file itself. */
bool output_go_on_in_place(struct output *output, struct error *error);
/* Drops a file that was not committed. */
void output_close(struct output *output);

/* output_open, telling the user of a failure. */
bool output_begin(struct output *output, const char *path);
/* Commits, closes and gives the exit status. Reports any failure but a reader that went away. */
int output_finish(struct output *output);

/* Honours --color, NO_COLOR and TERM=dumb. */
bool use_color(const struct options *options, int descriptor);
