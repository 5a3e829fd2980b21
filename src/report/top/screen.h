/* The lines that `jpns top` shows. */
#pragma once

#include "model/vitals.h"
#include "report/top/ranking.h"

struct top_view {
    const struct profile *profile;
    const struct ranking *ranking;
    struct vitals vitals;
    enum ranking_order order;
    bool paused;
    bool interactive; /* lines are cut to fit, a thread is marked, and the keys are shown */
    bool color;
    size_t columns, rows;

    pid_t selected; /* or 0 for the first thread */
    bool shows_stack;
    size_t scroll; /* the stack's first line on the screen; drawing keeps it in range */
};

/* The selected thread's place in ranking->threads. */
size_t top_selected_index(const struct top_view *view);

/* Adds at most `rows` lines, each with its newline. */
void top_draw(struct text *screen, struct top_view *view);
