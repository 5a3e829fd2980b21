/* What samples measure. */
#pragma once

#include <stdbool.h>

enum sample_mode {
    MODE_CPU,
    MODE_WALL,
    MODE_ALLOC,
    MODE_LOCK,
    MODE_RSS,
    MODE_COUNT
};

enum weight_unit {
    UNIT_SAMPLES,
    UNIT_BYTES,
    UNIT_NS,
};

struct mode_facts {
    const char *name;
    const char *caption;
    enum weight_unit unit; /* of an event's weight */
};

static inline struct mode_facts mode_facts(enum sample_mode mode)
{
    static const struct mode_facts facts[MODE_COUNT] = {
        [MODE_CPU] = {"cpu", "CPU time", UNIT_SAMPLES},
        [MODE_WALL] = {"wall", "Wall-clock time", UNIT_SAMPLES},
        [MODE_ALLOC] = {"alloc", "Allocated on the Java heap", UNIT_BYTES},
        [MODE_LOCK] = {"lock", "Time waiting for locks", UNIT_NS},
        [MODE_RSS] = {"rss", "Memory first touched", UNIT_BYTES},
    };
    return facts[mode];
}

static inline const char *mode_unit_name(enum sample_mode mode)
{
    static const char *const names[] = {"samples", "bytes", "ns"};
    return names[mode_facts(mode).unit];
}

/* Whether a sample's weight is other than its count. */
static inline bool mode_is_weighted(enum sample_mode mode)
{
    return mode_facts(mode).unit != UNIT_SAMPLES;
}
