/* Lines about threads, which several kinds of finding share. */
#pragma once

#include "model/activity.h"
#include "report/findings/lines.h"

/* "   at ..." for the program's own frame, and above it for the call that it has made. */
void add_place(struct text *line, struct place place);

/* "has been sleeping for at least 3 s", as the rest of a line. */
void add_doing(struct text *line, const struct dump *dump, const struct dump_thread *thread);

/* A thread's name and what it does, and then its place. */
void add_thread_at_work(struct text *line, const struct dump *dump, size_t index);

/* The same for many, in the few largest groups. */
void add_thread_groups(struct text *line, const struct dump *dump, const size_t *indexes,
                       size_t count);
