#include "push/parts.h"

#include "base/clock.h"
#include "base/codec/gzip.h"
#include "report/profile/pprof.h"

static const struct pprof_limits server_limits = {
    .samples = 16000,
    /* A profile may have 4 MiB, but one above the rate limit's burst of 2 MiB never gets in. */
    .bytes = 1 << 20,
    .locations = 1000,
    .string_bytes = 4096,
};

/*
 * The server names a profile after the first type that it knows, and takes "samples" for CPU time.
 * Where Grafana has a profile type of that meaning, these give its very name.
 */
static const struct pprof_layout layouts[MODE_COUNT] = {
    [MODE_CPU] = {.count = {"samples", "count"},
                  .amount = {"cpu", "nanoseconds"},
                  .period = {"cpu", "nanoseconds"}},
    [MODE_WALL] = {.amount = {"wall", "nanoseconds"}, .period = {"wall", "nanoseconds"}},
    [MODE_ALLOC] = {.amount = {"alloc_space", "bytes"}, .period = {"space", "bytes"}},
    [MODE_LOCK] = {.amount = {"delay", "nanoseconds"}, .period = {"contentions", "count"}},
    [MODE_RSS] = {.resident = {"rss_inuse_space", "bytes"},
                  .amount = {"rss_alloc_space", "bytes"},
                  .period = {"space", "bytes"}},
};

/*
 * The server makes a series of each value of a sample's label, and allows 5,000 series in all. So
 * threads go unnamed, and the stacks that they share are sent once.
 */
static void merge_threads(struct profile *merged, const struct profile *profile,
                          const struct jvm_info *jvm)
{
    VEC_EACH(&profile->stacks, stack) {
        if (stack->jvm != jvm)
            continue;
        struct profile_stack bare = *stack;
        bare.thread = stack->tid ? stack->thread : NULL;
        profile_add_stack(merged, &bare);
    }
}

void profile_parts_add(profile_parts *parts, const struct profile *profile,
                       const struct jvm_info *jvm)
{
    struct profile merged = {.table = profile->table,
                             .detail = profile->detail,
                             .jvm = *jvm,
                             .duration_ns = profile->duration_ns};
    merge_threads(&merged, profile, jvm);
    size_t next = 0;
    do {
        /* A query takes profiles of one series and one millisecond for copies, and reads one. */
        merged.started_unix_ns = profile->started_unix_ns + parts->count * NS_PER_MS;
        AUTO_TEXT struct text plain = {0};
        next = pprof_encode(&plain, &merged, next, &layouts[jvm->mode], &server_limits);
        struct profile_part part = {.plain_bytes = plain.length, merged.started_unix_ns};
        text_add_gzip(&part.body, &plain);
        VEC_PUSH(parts, part);
    } while (next < merged.stacks.count);
    profile_clear(&merged);
}
