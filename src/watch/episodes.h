/* Makes one incident of a trouble that lasts, and keeps a trouble that recurs from flooding. */
#pragma once

#include "watch/incident.h"

struct episode {
    enum incident_kind kind;
    uint64_t identity; /* tells troubles of one kind apart */
    char summary[512];
    bool is_virtual; /* it is among virtual threads */
    uint64_t began_ns, seen_ns;
    uint64_t retry_ns; /* no incident is due before */
    char *incident;    /* its name, once it is written */
};

/* How many incidents of one kind may be written. */
struct allowance {
    uint64_t paid_ns; /* each incident moves this further ahead of the clock */
    bool is_spent;
    size_t passed_over; /* episodes that came and went meanwhile */
};

/* A zeroed one is empty. Times are on the monotonic clock. */
struct episodes {
    VEC(struct episode) open;
    struct allowance kinds[INCIDENT_KIND_COUNT];
};

/* NULL if there is none. */
struct episode *episodes_find(const struct episodes *episodes, enum incident_kind kind,
                              uint64_t identity);
/* Begins an episode, or notes that it goes on. Gives it, or NULL if there are too many. */
struct episode *episodes_see(struct episodes *episodes, enum incident_kind kind, uint64_t identity,
                             const char *summary, uint64_t now_ns);
/* Ends and logs the episodes of a kind that were last seen before this time. */
void episodes_end(struct episodes *episodes, enum incident_kind kind, uint64_t before_ns);

/* One that lacks its incident and may have it now, or NULL. This counts as an attempt. */
struct episode *episodes_take_due(struct episodes *episodes, uint64_t now_ns);

void episodes_free(struct episodes *episodes);
