/*
 * Checks for findings. A check is a dump that stops no thread. It costs much more than a sample, so
 * the samples and the vitals decide how soon the next one is needed.
 */
#pragma once

#include "dump/dump.h"
#include "model/event.h"
#include "watch/episodes.h"

/* Zero it, and set `episodes`. */
struct checks {
    struct episodes *episodes;
    struct dump_builder last; /* it points into the inspection */
    uint64_t done_ns, cost_ns;
    uint64_t telling_ns; /* when the last check began that could tell that a problem is over */

    bool is_unharmed;  /* the last check saw that no OutOfMemoryError had been thrown */
    bool has_left_out; /* unmounted virtual threads, in some check */

    bool is_stirred; /* something may have changed since the last check */
    struct map rests,
        past_rests; /* the stack of each tid's last rest: since that check, and at it */
};

/* Both only take note. */
void checks_take_event(struct checks *checks, const struct event *event);
void checks_take_vitals(struct checks *checks, const struct vitals *vitals);

bool checks_are_due(const struct checks *checks, uint64_t now_ns);
/* Makes episodes of the problems, and ends those of problems that have gone. */
void checks_run(struct checks *checks, struct inspection *inspection, const struct vitals *vitals);

/* Like dump_take, without notices. False too if the JVM has ended meanwhile. */
bool take_dump_quietly(struct inspection *inspection, const struct dump_options *options,
                       struct dump_builder *builder);

/* The episode's finding in this dump, or NULL. */
const struct finding *finding_of_episode(const struct dump *dump, const struct episode *episode);

/* Lets go of the inspection and the stack table. Checks can go on with new ones. */
void checks_forget(struct checks *checks);
