/* CPU mode through perf events, which stop nothing. A helper takes the threads that they fail. */
#include <sys/param.h>

#include "base/clock.h"
#include "sampler/perf_source.h"
#include "sampler/poller.h"

#define SCAN_INTERVAL_NS (100 * NS_PER_MS)
#define SCAN_PER_THREAD_NS (100 * NS_PER_US)

struct perf_engine {
    struct engine engine;
    struct perf_source source;
    struct poller poller;
    uint64_t next_scan_ns;
    struct engine *helper; /* NULL until a thread is left to stops */
};

/* Notices the threads that use CPU with nothing to sample them, and counts that time as lost. */
static void scan_uncovered(struct perf_engine *self)
{
    size_t scanned = 0;
    VEC_EACH(&self->engine.jvm->threads.threads, entry) {
        struct sampled_thread *thread = *entry;
        struct thread_activity activity;
        if (thread->source || thread->exited || !thread->selected ||
            !poller_poll(&self->poller, thread, &activity))
            continue;
        scanned++;
        poller_note_cpu(&self->poller, thread, activity.cpu_ns);
        if (thread->unspent_ns || activity.running)
            perf_source_cover(&self->source, thread);
        self->engine.jvm->lost += poller_spend_cpu(&self->poller, thread, thread->unspent_ns);
    }
    self->next_scan_ns = monotonic_ns() + SCAN_INTERVAL_NS + scanned * SCAN_PER_THREAD_NS;
}

static void hand_over(struct perf_engine *self, struct sampled_thread *thread)
{
    if (!self->helper)
        self->helper = ptrace_helper_start(self->engine.jvm);
    ptrace_helper_adopt(self->helper, thread);
}

static void drain_samples(struct engine *engine, bool all)
{
    struct perf_engine *self = (struct perf_engine *)engine;
    perf_source_take(&self->source);
    if (all || monotonic_ns() >= self->next_scan_ns)
        scan_uncovered(self);
    perf_source_prepare(&self->source);
    uint64_t lost = self->source.batch.lost;
    VEC_EACH(&self->source.batch.samples, sample) {
        struct sampled_thread *thread = perf_source_thread(&self->source, sample);
        struct event event;
        if (thread && is_left_to_stops(thread, sample->time_ns))
            continue;
        uint64_t stops_from_ns = thread ? thread->stops_from_ns : 0;
        if (thread && perf_source_walk(&self->source, thread, sample, &event))
            emit_samples(engine->jvm, event, sample->time_ns, 1);
        else /* if it is unknown, the news of its start was lost, and it has gone */
            lost += thread || !thread_table_find(&engine->jvm->threads, sample->tid);
        if (thread && thread->stops_from_ns != stops_from_ns)
            hand_over(self, thread);
    }
    engine->jvm->lost += lost;
    if (!engine->jvm->options
             .at_once) /* a command's JVM will end, and the waiting samples with it */
        perf_source_pace(&self->source);
}

static void drain(struct engine *engine, bool all)
{
    struct perf_engine *self = (struct perf_engine *)engine;
    if (all || (monotonic_ns() >= self->source.due_ns && !perf_source_can_wait(&self->source)))
        drain_samples(engine, all);
    if (self->helper)
        self->helper->drain(self->helper, all);
    engine->due_ns = MIN(self->source.due_ns, self->helper ? self->helper->due_ns : UINT64_MAX);
}

static void settle(struct engine *engine, struct sampled_thread *thread, enum settling settling)
{
    struct engine *helper = ((struct perf_engine *)engine)->helper;
    if (helper && thread->stops_from_ns)
        helper->settle(helper, thread, settling);
}

static void stop(struct engine *engine)
{
    struct perf_engine *self = (struct perf_engine *)engine;
    if (self->helper)
        self->helper->stop(self->helper);
    perf_source_close(&self->source);
    free(engine);
}

struct engine *perf_engine_start(struct sampled_jvm *jvm)
{
    struct perf_engine *self = NEW(struct perf_engine);
    self->engine = (struct engine){jvm, "perf", .drain = drain, .settle = settle, .stop = stop};
    self->poller.engine = &self->engine; /* it has no ticks */
    self->poller.random = monotonic_ns();
    struct perf_options options = {.period_ns = jvm->period_ns, .inherit = true};
    if (!perf_source_open(&self->source, &self->engine, &options)) {
        free(self);
        return NULL;
    }
    self->engine.blind_to_kernel = !perf_samples_kernel(self->source.perf);
    return &self->engine;
}
