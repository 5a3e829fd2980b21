/* The hottest threads and methods of the last few seconds, from a profile that keeps filling. */
#pragma once

#include "report/profile/label.h"

struct ranked_method {
    const char *label;
    enum shade shade;
    double own, total; /* shares of all samples */
    double guessed;    /* the part of `total` in which it is only inferred to be there */
    size_t counted_in; /* the last stack that added to `total` */
};

struct ranked_thread {
    pid_t tid;        /* negative for the virtual threads of one name, whatever carries them */
    const char *name; /* raw */
    double load;      /* 1 for a thread that had every sample that it could; or MiB a second */
    /* The innermost Java method of most of its samples, or else their top frame. May be NULL. */
    const struct ranked_method *busiest;
    double busiest_weight;
};

/* One step of the path that most of a thread's samples take. */
struct path_step {
    const struct location *frame;
    double share; /* of the thread's samples */
};

typedef VEC(struct path_step) common_path;

enum ranking_order {
    BY_OWN,
    BY_TOTAL,
    BY_NAME,
    RANKING_ORDER_COUNT
};

/* A zeroed one is empty. It points into the profile: free it when that is cleared. */
struct ranking {
    VEC(struct ranked_thread *) threads;
    VEC(struct ranked_method *) methods; /* only those with samples */
    double load;                         /* of all threads together */
    double incomplete_share;

    VEC(double) weights; /* by stack */
    double periods;      /* how many samples one thread could have had */
    uint64_t absorbed_ns;
    VEC(struct ranked_method *) method_of_frame, all_methods;
    struct intern_pool labels;
    struct arena method_arena, thread_arena;
};

/* Takes the counts out of a profile made by_thread. What was taken earlier fades. */
void ranking_absorb(struct ranking *ranking, struct profile *profile);
void ranking_sort(struct ranking *ranking, enum ranking_order order);

/* Replaces the path, root first. Gives the reason if most of its samples are incomplete. */
const char *ranking_path(const struct ranking *ranking, const struct profile *profile, pid_t tid,
                         common_path *path);

/* Leaves it empty. */
void ranking_free(struct ranking *ranking);
