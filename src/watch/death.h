/* Finds out how a JVM ended. What that needs is opened while the JVM lives. */
#pragma once

#include "stack/inspection.h"
#include "watch/incident.h"

/* Where HotSpot may write its hs_err file. */
struct error_file_place {
    int folder;
    char *name;
};

struct death_clues {
    pid_t pid;
    int pidfd;   /* readable once the process has ended; -1 on an old kernel */
    int process; /* its folder in /proc */
    uid_t owner;
    time_t since;
    VEC(struct error_file_place) places;
    struct figure oom_kills[2]; /* on the whole host, at the last two notes; the older first */
};

void death_clues_open(struct death_clues *clues, const struct inspection *inspection);
/* Call it every second or so, while the JVM lives. */
void death_clues_note(struct death_clues *clues);
void death_clues_close(struct death_clues *clues);

/* Call it once the JVM's memory has gone. The caller frees `error_file`. */
void death_examine(const struct death_clues *clues, struct death *death);

bool death_is_crash(const struct death *death);
/* One line. */
void text_add_death(struct text *text, const struct death *death);
