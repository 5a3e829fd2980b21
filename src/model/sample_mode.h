/* What samples measure. */
#pragma once

enum sample_mode {
    MODE_CPU,
    MODE_WALL,
    MODE_COUNT
};

struct mode_facts {
    const char *name;
    const char *caption;
    const char *unit; /* of an event's weight: "samples", "bytes" or "ns" */
};

static inline struct mode_facts mode_facts(enum sample_mode mode)
{
    static const struct mode_facts facts[MODE_COUNT] = {
        [MODE_CPU] = {"cpu", "CPU time", "samples"},
        [MODE_WALL] = {"wall", "Wall-clock time", "samples"},
    };
    return facts[mode];
}
