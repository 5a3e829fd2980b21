#include "sampler/sampler.h"

#include <sys/param.h>

#include "base/clock.h"
#include "sampler/pauses.h"
#include "sampler/poller.h"
#include "stack/symboliser.h"
#include "target/live/live.h"

enum {
    SITES_WORTH_FREEING = 500,
    THREADS_TO_REHEARSE = 8,
    BLOAT_FACTOR = 3,
};

#define ACCOUNTING_INTERVAL_NS (200 * NS_PER_MS)
/* The kernel adds up the CPU time of every thread for it. */
#define ACCOUNTING_PER_THREAD_NS (500 * NS_PER_US)
#define PAUSE_POLL_INTERVAL_NS (10 * NS_PER_MS)
#define LONGEST_WAIT_NS (250 * NS_PER_MS)

struct sampler {
    struct sampled_jvm jvm;
    struct engine *engine;
    struct pause_poller pauses;
    uint64_t stepped_ns;
    uint64_t accounted_ns, accounted_cpu_ns; /* how far intervals have been turned out */
};

static void rehearse_snapshot(struct engine *engine, struct sampled_thread *thread,
                              const struct snapshot *snapshot)
{
    sample_walker_rehearse(&engine->jvm->walker, thread, snapshot);
}

/* The first walks load libc and libjvm, which would leave the first samples to go stale. */
static void rehearse(struct sampled_jvm *jvm)
{
    struct poller poller = {.engine = &(struct engine){.jvm = jvm}};
    for (size_t i = 0; i < jvm->threads.threads.count && i < THREADS_TO_REHEARSE; i++)
        VEC_PUSH(&poller.wanted, jvm->threads.threads.items[i]);
    poller_capture_wanted(&poller, rehearse_snapshot);
    poller_free(&poller);
}

struct engine *cpu_engine_start(struct sampled_jvm *jvm)
{
    const struct sampler_options *options = &jvm->options;
    struct engine *engine = options->may_use_perf ? perf_engine_start(jvm) : NULL;
    return engine || options->must_use_perf || !options->may_stop ? engine
                                                                  : ptrace_engine_start(jvm);
}

static struct engine *start_engine(struct sampled_jvm *jvm)
{
    static struct engine *(*const starts[MODE_COUNT])(struct sampled_jvm *) = {
        [MODE_CPU] = cpu_engine_start,     [MODE_WALL] = wall_engine_start,
        [MODE_ALLOC] = alloc_engine_start, [MODE_LOCK] = lock_engine_start,
        [MODE_RSS] = rss_engine_start,
    };
    return starts[jvm->options.mode](jvm);
}

static void account(struct sampler *sampler)
{
    struct sampled_jvm *jvm = &sampler->jvm;
    struct event interval = {EVENT_INTERVAL, sampler->accounted_ns,
                             monotonic_ns() - sampler->accounted_ns,
                             .longest_pause_ns = jvm->walker.longest_pause_ns};
    sampler->accounted_ns += interval.duration_ns;
    jvm->walker.longest_pause_ns = 0;
    uint64_t cpu_ns;
    if (live_process_cpu(sampled_target(jvm), &cpu_ns)) {
        if (sampler->accounted_cpu_ns && cpu_ns > sampler->accounted_cpu_ns)
            interval.cpu_ns = cpu_ns - sampler->accounted_cpu_ns;
        sampler->accounted_cpu_ns = cpu_ns;
    }
    interval.virtual_passes = jvm->virtual_passes;
    interval.cost_ns = jvm->cost_ns;
    interval.paused_ns = jvm->paused_ns;
    emit_event(jvm, interval);
    if (jvm->lost)
        emit_event(jvm, (struct event){EVENT_LOST, interval.time_ns, interval.duration_ns,
                                       .count = jvm->lost});
    jvm->lost = jvm->virtual_passes = jvm->cost_ns = jvm->paused_ns = 0;
}

static void introduce_jvm(struct sampler *sampler)
{
    struct sampled_jvm *jvm = &sampler->jvm;
    struct jvm_info info = {
        .target = inspection_info(jvm->walker.inspection),
        .title = jvm->options.title,
        .mode = jvm->options.mode,
        .engine = sampler->engine->name,
        .rate = jvm->options.rate,
        .blind_to_kernel = sampler->engine->blind_to_kernel,
        .blind_to_pauses = !sampler->pauses.watched,
        .approximate = sampler->engine->approximate,
    };
    jvm->walker.jvm = stack_table_jvm(jvm->options.table, &info);
    account(sampler);
}

struct sampler *sampler_start(struct inspection *inspection, const struct sampler_options *options,
                              struct error *error)
{
    struct sampler *sampler = NEW(struct sampler);
    struct sampled_jvm *jvm = &sampler->jvm;
    jvm->options = *options;
    jvm->period_ns = (uint64_t)((double)NS_PER_SECOND / options->rate);
    jvm->end_ns = UINT64_MAX;
    jvm->unix_offset_ns = clock_ns(CLOCK_REALTIME) - monotonic_ns();
    jvm->threads.selectors =
        selectors_new(options->selectors, options->selector_count, AS_PART_OF_NAME);
    jvm->threads.selector_count = options->selector_count;
    jvm->walker.table = options->table;
    jvm->walker.kernel_symbols_read = options->unnamed_kernel;
    jvm->walker.threads = &jvm->threads;
    sample_walker_use_inspection(&jvm->walker, inspection);
    if (thread_table_list(&jvm->threads, inspection, error)) {
        if (!options->at_once)
            rehearse(jvm);
        sampler->engine = start_engine(jvm);
        *error = jvm->fallback;
    }
    if (!sampler->engine) {
        sampler_stop(sampler);
        return NULL;
    }
    error->code = ERROR_NONE;
    pause_poller_start(&sampler->pauses, jvm);
    sampler->accounted_ns = monotonic_ns();
    introduce_jvm(sampler);
    return sampler;
}

void sampler_stop(struct sampler *sampler)
{
    if (!sampler)
        return;
    if (sampler->engine)
        sampler->engine->stop(sampler->engine);
    VEC_EACH(&sampler->jvm.threads.threads, thread)
        live_end_polls(sampled_target(&sampler->jvm), (*thread)->thread.tid);
    thread_table_free(&sampler->jvm.threads);
    sample_walker_free(&sampler->jvm.walker);
    free(sampler);
}

const char *sampler_fallback_reason(const struct sampler *sampler)
{
    return sampler->jvm.fallback.code ? sampler->jvm.fallback.message : NULL;
}

bool sampler_has_matched(const struct sampler *sampler)
{
    return sampler->jvm.threads.ever_selected;
}

void sampler_end_at(struct sampler *sampler, uint64_t end_ns)
{
    sampler->jvm.end_ns = end_ns;
}

uint64_t sampler_deadline(const struct sampler *sampler)
{
    uint64_t due_ns = MIN(sampler->engine->due_ns, pause_poller_due_ns(&sampler->pauses));
    return sampler->jvm.options.sleeps_long ? due_ns
                                            : MIN(due_ns, sampler->stepped_ns + LONGEST_WAIT_NS);
}

bool sampler_step(struct sampler *sampler)
{
    uint64_t now = monotonic_ns();
    sampler->stepped_ns = now;
    if (now - sampler->pauses.polled_ns >= PAUSE_POLL_INTERVAL_NS)
        pause_poller_poll(&sampler->pauses, &sampler->jvm);
    if (now >= sampler->engine->due_ns)
        sampler->engine->drain(sampler->engine, false);
    if (now - sampler->accounted_ns >=
        MAX(ACCOUNTING_INTERVAL_NS, sampler->jvm.threads.listed_count * ACCOUNTING_PER_THREAD_NS))
        account(sampler);
    return live_is_alive(sampled_target(&sampler->jvm));
}

static void settle_threads(struct sampler *sampler, enum settling settling)
{
    if (sampler->engine->settle)
        VEC_EACH(&sampler->jvm.threads.threads, thread)
            sampler->engine->settle(sampler->engine, *thread, settling);
    if (sampler->engine->settle_others)
        sampler->engine->settle_others(sampler->engine, settling);
}

void sampler_report_rests(struct sampler *sampler)
{
    settle_threads(sampler, SETTLE_RESTS);
    account(sampler);
}

void sampler_settle(struct sampler *sampler)
{
    pause_poller_poll(&sampler->pauses, &sampler->jvm);
    sampler->engine->drain(sampler->engine, true);
    settle_threads(sampler, SETTLE_ALL);
    account(sampler);
}

void sampler_forget_stacks(struct sampler *sampler)
{
    settle_threads(sampler, SETTLE_FORGET);
    sample_walker_forget_sites(&sampler->jvm.walker);
    introduce_jvm(sampler);
}

bool sampler_inspection_is_bloated(const struct sampler *sampler)
{
    const struct sample_walker *walker = &sampler->jvm.walker;
    return walker->inspection->sites.count >
           BLOAT_FACTOR * walker->sites_used + SITES_WORTH_FREEING;
}

void sampler_use_inspection(struct sampler *sampler, struct inspection *inspection)
{
    sample_walker_use_inspection(&sampler->jvm.walker, inspection);
}
