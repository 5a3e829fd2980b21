#include "sampler/sampler.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/random.h"
#include "sampler/engine.h"
#include "stack/symboliser.h"
#include "target/live/live.h"

enum {
    SITES_WORTH_FREEING = 500,
    THREADS_TO_REHEARSE = 8,
    BLOAT_FACTOR = 3,
};

#define ACCOUNTING_INTERVAL_NS (200 * NS_PER_MS)
#define COUNT_INTERVAL_NS (5 * NS_PER_MS)
#define LONGEST_WAIT_NS (250 * NS_PER_MS)

static bool polls(const struct sampler *sampler)
{
    return sampler->options.wall || !sampler->perf;
}

static void rehearse_snapshot(struct sampler *sampler, struct sampled_thread *thread,
                              const struct snapshot *snapshot)
{
    recorder_rehearse(&sampler->recorder, thread, snapshot);
}

/* The first walks load libc and libjvm, which would leave the first samples to go stale. */
static void rehearse(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->roster.threads.count && i < THREADS_TO_REHEARSE; i++)
        VEC_PUSH(&sampler->wanted, sampler->roster.threads.items[i]);
    sampler_capture_wanted(sampler, rehearse_snapshot);
}

/* Fails only if no engine can serve. */
static bool choose_engine(struct sampler *sampler, struct error *error)
{
    const struct sampler_options *options = &sampler->options;
    bool needs_perf = options->must_use_perf || (!options->may_stop && !options->wall);
    if (options->may_use_perf && !perf_engine_start(sampler, &sampler->fallback) && needs_perf) {
        *error = sampler->fallback;
        return false;
    }
    /* A thread that spins in the kernel would never get the samples that it is owed. */
    if (sampler->perf && options->wall && options->may_stop && !needs_perf &&
        !perf_samples_kernel(sampler->perf)) {
        perf_close(sampler->perf);
        sampler->perf = NULL;
    }
    sampler->may_stop = options->may_stop && !sampler->perf;
    return true;
}

static void account(struct sampler *sampler)
{
    struct profile *profile = sampler->recorder.profile;
    uint64_t now = monotonic_ns();
    profile->duration_ns += now - sampler->accounted_ns;
    sampler->accounted_ns = now;

    uint64_t cpu_ns;
    if (sampler_process_cpu(sampler, &cpu_ns)) {
        if (sampler->accounted_cpu_ns && cpu_ns > sampler->accounted_cpu_ns)
            profile->target_cpu_ns += cpu_ns - sampler->accounted_cpu_ns;
        sampler->accounted_cpu_ns = cpu_ns;
    }
}

static void describe_profile(const struct sampler *sampler)
{
    struct profile *profile = sampler->recorder.profile;
    profile->wall = sampler->options.wall;
    profile->rate = sampler->options.rate;
    profile->engine = sampler->perf ? "perf" : "ptrace";
    profile->blind_to_kernel = sampler->perf && !perf_samples_kernel(sampler->perf);
    if (!profile->started_unix_ns)
        profile->started_unix_ns = clock_ns(CLOCK_REALTIME);
}

static void schedule_tick(struct sampler *sampler)
{
    sampler->tick_ns =
        sampler->slot_ns + random_between(&sampler->random, 0, sampler->period_ns - 1);
}

struct sampler *sampler_start(struct inspection *inspection, struct profile *profile,
                              const struct sampler_options *options, struct error *error)
{
    struct sampler *sampler = NEW(struct sampler);
    sampler->options = *options;
    sampler->period_ns = (uint64_t)((double)NS_PER_SECOND / options->rate);
    sampler->random = monotonic_ns();
    sampler->roster.selectors = options->selectors;
    sampler->roster.selector_count = options->selector_count;
    sampler->recorder.profile = profile;
    sampler->recorder.roster = &sampler->roster;
    recorder_use_inspection(&sampler->recorder, inspection);
    bool listed = roster_list(&sampler->roster, inspection, error);
    if (listed && !options->at_once)
        rehearse(sampler);
    if (!listed || !choose_engine(sampler, error)) {
        sampler_stop(sampler);
        return NULL;
    }

    sampler->has_cpu_clock = clock_getcpuclockid(inspection->target->pid, &sampler->cpu_clock) == 0;
    sampler->accounted_ns = sampler->slot_ns = sampler->drain_ns = monotonic_ns();
    schedule_tick(sampler);
    describe_profile(sampler);
    account(sampler);
    if (!sampler->perf && !options->wall)
        stop_engine_tick(sampler); /* reads the CPU time that each thread starts from */
    return sampler;
}

void sampler_stop(struct sampler *sampler)
{
    if (!sampler)
        return;
    perf_close(sampler->perf);
    perf_batch_free(&sampler->batch);
    VEC_EACH(&sampler->roster.threads, thread)
        live_unwatch(sampler_target(sampler), (*thread)->thread.tid);
    for (size_t i = 0; i < CAPTURES_AT_ONCE; i++)
        snapshot_free(&sampler->snapshots[i]);
    VEC_FREE(&sampler->cold);
    VEC_FREE(&sampler->wanted);
    map_free(&sampler->resting_pcs);
    roster_free(&sampler->roster);
    recorder_free(&sampler->recorder);
    free(sampler);
}

const char *sampler_fallback_reason(const struct sampler *sampler)
{
    return !sampler->perf && sampler->fallback.code ? sampler->fallback.message : NULL;
}

bool sampler_has_matched(const struct sampler *sampler)
{
    return sampler->roster.ever_selected;
}

uint64_t sampler_deadline(const struct sampler *sampler)
{
    uint64_t deadline = sampler->accounted_ns + LONGEST_WAIT_NS;
    if (polls(sampler) && sampler->tick_ns < deadline)
        deadline = sampler->tick_ns;
    if (sampler->perf && sampler->drain_ns < deadline)
        deadline = sampler->drain_ns;
    return deadline;
}

static void settle_thread(struct sampler *sampler, struct sampled_thread *thread)
{
    if (sampler->options.wall)
        wall_engine_settle(sampler, thread);
    else if (!sampler->perf)
        stop_engine_settle(sampler, thread);
}

void sampler_follow_threads(struct sampler *sampler)
{
    if (!roster_listing_due(&sampler->roster, monotonic_ns()))
        return;
    struct error ignored; /* the threads that are known still get sampled */
    recorder_advance(&sampler->recorder);
    roster_list(&sampler->roster, sampler->recorder.inspection, &ignored);
    VEC_EACH(&sampler->roster.threads, entry) {
        struct sampled_thread *thread = *entry;
        if (thread->exited) {
            settle_thread(sampler, thread);
            live_unwatch(sampler_target(sampler), thread->thread.tid);
        }
    }
}

/* A task directory has one link for each thread, besides the usual two. */
static bool thread_count_changed(const struct sampler *sampler)
{
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/task", (int)sampler_target(sampler)->pid);
    return stat(path, &status) == 0 && status.st_nlink != sampler->roster.listed_count + 2;
}

static void tick(struct sampler *sampler, uint64_t now)
{
    sampler->missed_ticks = (now - sampler->tick_ns) / sampler->period_ns;
    sampler->slot_ns += (sampler->missed_ticks + 1) * sampler->period_ns;
    schedule_tick(sampler);
    if (now >= sampler->next_count_ns) {
        sampler->roster.outdated |= thread_count_changed(sampler);
        sampler->next_count_ns = now + COUNT_INTERVAL_NS;
    }
    sampler_follow_threads(sampler);
    if (sampler->options.wall)
        wall_engine_tick(sampler);
    else
        stop_engine_tick(sampler);
}

bool sampler_step(struct sampler *sampler)
{
    uint64_t now = monotonic_ns();
    if (sampler->perf && now >= sampler->drain_ns)
        perf_engine_drain(sampler);
    now = monotonic_ns();
    if (polls(sampler) && now >= sampler->tick_ns)
        tick(sampler, now);
    if (now - sampler->accounted_ns >= ACCOUNTING_INTERVAL_NS)
        account(sampler);
    return live_is_alive(sampler_target(sampler));
}

void sampler_settle(struct sampler *sampler)
{
    if (sampler->perf)
        perf_engine_drain(sampler);
    account(sampler);
    VEC_EACH(&sampler->roster.threads, thread)
        settle_thread(sampler, *thread);
}

void sampler_clear_profile(struct sampler *sampler)
{
    VEC_EACH(&sampler->roster.threads, thread)
        (*thread)->resting_stack = (*thread)->running_stack = NULL;
    profile_clear(sampler->recorder.profile);
    describe_profile(sampler);
}

bool sampler_inspection_is_bloated(const struct sampler *sampler)
{
    return symboliser_site_count(sampler->recorder.inspection->symboliser) >
           BLOAT_FACTOR * sampler->recorder.profile->sites_used + SITES_WORTH_FREEING;
}

void sampler_use_inspection(struct sampler *sampler, struct inspection *inspection)
{
    recorder_use_inspection(&sampler->recorder, inspection);
}
