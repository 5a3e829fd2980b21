/* Wall mode: every thread at every tick. One that has not run keeps its stack, at no cost to it. */
#include <sys/param.h>

#include "base/clock.h"
#include "sampler/perf_source.h"
#include "sampler/poller.h"
#include "sampler/unmounted.h"

/* A thread that was seen running waits for its next perf sample, so they come this often. */
#define PERF_PERIOD_LIMIT_NS (4 * NS_PER_MS)
/* One that has had no sample in this time has probably stopped running, and can wait as long. */
#define DEBT_FRESH_NS (60 * NS_PER_MS)

struct wall_engine {
    struct engine engine;
    struct poller poller;
    struct perf_source source; /* for running threads, which are otherwise stopped */
    size_t debtors;            /* threads that are owed a perf sample */
    uint64_t last_debt_ns;
    bool rings_neglected;
    struct unmounted_sampler unmounted;
};

struct thread_state {
    struct event rest;    /* with the ticks that are yet to be turned out */
    struct event running; /* the last perf sample; no `jvm` if there is none */
    uint64_t owed;        /* ticks that await a perf sample */
    bool seen;
};

static void report_rest(const struct sampled_jvm *jvm, struct event *rest, bool may_go_on)
{
    rest->may_go_on = may_go_on;
    rest->duration_ns = rest->count * jvm->period_ns;
    emit_samples(jvm, *rest, rest->time_ns, rest->count);
    rest->time_ns += rest->duration_ns;
    rest->count = 0;
}

static void owe_running_sample(struct wall_engine *self, struct sampled_thread *thread)
{
    self->debtors += THREAD_STATE(thread, struct thread_state)->owed++ == 0;
    self->last_debt_ns = monotonic_ns();
    if (!thread->source)
        perf_source_cover(&self->source, thread);
}

/* Gives whether it has also brought the thread's name up to date. */
static bool read_state(struct sampled_jvm *jvm, struct sampled_thread *thread,
                       const struct snapshot *snapshot, enum java_state *state)
{
    struct thread now = thread->thread;
    struct arena names = {0};
    if (now.java_thread)
        thread_describe(jvm->walker.inspection, &now, snapshot, &names);
    *state = now.java_thread ? now.state : STATE_UNKNOWN;
    bool named = now.java_thread && now.object && now.name && now.java_id == thread->thread.java_id;
    if (named)
        thread_table_rename(&jvm->threads, thread, now.name);
    arena_free(&names);
    return named;
}

static void take_snapshot(struct engine *engine, struct sampled_thread *thread,
                          const struct snapshot *snapshot)
{
    struct wall_engine *self = (struct wall_engine *)engine;
    struct sampled_jvm *jvm = engine->jvm;
    if (snapshot->method == CAPTURE_FAILED && self->source.perf) {
        owe_running_sample(self, thread);
    } else if (sample_walker_walk(&jvm->walker, thread, snapshot)) {
        struct event *rest = &THREAD_STATE(thread, struct thread_state)->rest;
        bool resting = snapshot->method == CAPTURE_RESTING;
        enum java_state state = STATE_RUNNABLE;
        bool named = resting && read_state(jvm, thread, snapshot, &state);
        *rest = sample_walker_event(&jvm->walker, thread, snapshot, NULL, 0);
        thread->active = !named;
        rest->time_ns = self->poller.slot_ns - jvm->period_ns;
        rest->count = 1;
        rest->resting = resting;
        rest->state = state;
        thread->may_cool = snapshot->method != CAPTURE_FAILED;
    } else {
        jvm->lost += 1;
    }
}

static void sample_thread(struct engine *engine, struct sampled_thread *thread,
                          const struct thread_activity *activity)
{
    struct wall_engine *self = (struct wall_engine *)engine;
    struct thread_state *state = THREAD_STATE(thread, struct thread_state);
    if (!activity->ran && thread->may_cool) {
        state->rest.count += self->poller.missed_ticks + 1;
        return;
    }
    report_rest(engine->jvm, &state->rest, false);
    if (state->seen || !thread->born_while_sampling)
        engine->jvm->lost += self->poller.missed_ticks;
    state->seen = true;
    thread->may_cool = false;
    if (activity->running && self->source.perf && !is_left_to_stops(thread, monotonic_ns()))
        owe_running_sample(self, thread);
    else
        VEC_PUSH(&self->poller.wanted, thread);
}

static void pay_running_samples(struct wall_engine *self)
{
    perf_source_take(&self->source);
    perf_source_prepare(&self->source);
    VEC_EACH(&self->source.batch.samples, sample) {
        struct sampled_thread *thread = perf_source_thread(&self->source, sample);
        struct thread_state *state = thread ? thread->engine_state : NULL;
        if (state && state->owed &&
            perf_source_walk(&self->source, thread, sample, &state->running)) {
            emit_samples(self->engine.jvm, state->running, sample->time_ns, state->owed);
            state->owed = 0;
            self->debtors--;
        }
    }
}

/* While no sample is owed, nothing wakes for the rings. What they hold by then is out of date. */
static uint64_t schedule_payment(struct wall_engine *self)
{
    struct perf_source *source = &self->source;
    uint64_t now = monotonic_ns();
    if (!source->perf)
        return UINT64_MAX;
    if (self->debtors && self->rings_neglected)
        perf_source_take(source);
    bool expects_debts =
        now < self->last_debt_ns + DEBT_FRESH_NS && self->engine.jvm->period_ns < DEBT_FRESH_NS / 2;
    bool neglects = !self->debtors && !expects_debts;
    if (neglects && !self->rings_neglected)
        perf_neglect(source->perf);
    self->rings_neglected = neglects;
    if (neglects)
        return UINT64_MAX;
    return now < self->last_debt_ns + DEBT_FRESH_NS ? source->due_ns
                                                    : source->taken_ns + DEBT_FRESH_NS;
}

static void drain(struct engine *engine, bool all)
{
    struct wall_engine *self = (struct wall_engine *)engine;
    struct poller *poller = &self->poller;
    if (self->source.perf && !self->rings_neglected &&
        (all || monotonic_ns() >= self->source.due_ns))
        pay_running_samples(self);
    if (poller_begin_tick(poller)) {
        poller_poll_hot(poller, sample_thread);
        poller_sweep(poller, sample_thread);
        VEC_EACH(&poller->cold, thread)
            sample_thread(engine, *thread, &(struct thread_activity){.ran = false});
        engine->jvm->lost += poller_capture_wanted(poller, take_snapshot);
    }
    uint64_t payment_ns = schedule_payment(self);
    engine->due_ns = MIN(poller->tick_ns, payment_ns);
    if (!all && engine->jvm->options.unmounted_virtual && monotonic_ns() >= self->unmounted.due_ns)
        unmounted_sample(&self->unmounted);
}

static void settle(struct engine *engine, struct sampled_thread *thread, enum settling settling)
{
    struct thread_state *state = THREAD_STATE(thread, struct thread_state);
    report_rest(engine->jvm, &state->rest, !thread->exited);
    if (settling == SETTLE_FORGET) {
        thread->may_cool = false;
        state->running.jvm = NULL;
    } else if (settling == SETTLE_ALL) {
        if (state->running.jvm)
            emit_samples(engine->jvm, state->running, monotonic_ns(), state->owed);
        else
            engine->jvm->lost += state->owed;
        ((struct wall_engine *)engine)->debtors -= state->owed != 0;
        state->owed = 0;
    }
}

static void settle_others(struct engine *engine, enum settling settling)
{
    struct wall_engine *self = (struct wall_engine *)engine;
    struct poller *poller = &self->poller;
    unmounted_settle(&self->unmounted, settling);
    /* No later tick accounts for those that have passed while the last one was served. */
    if (settling == SETTLE_ALL && monotonic_ns() >= engine->jvm->end_ns && poller_take_tick(poller))
        VEC_EACH(&engine->jvm->threads.threads, thread)
            engine->jvm->lost +=
                (*thread)->selected && !(*thread)->exited ? poller->missed_ticks : 0;
}

static void stop(struct engine *engine)
{
    struct wall_engine *self = (struct wall_engine *)engine;
    perf_source_close(&self->source);
    poller_free(&self->poller);
    unmounted_free(&self->unmounted);
    free(self);
}

struct engine *wall_engine_start(struct sampled_jvm *jvm)
{
    const struct sampler_options *options = &jvm->options;
    struct wall_engine *self = NEW(struct wall_engine);
    self->engine = (struct engine){jvm, .drain = drain, .settle = settle,
                                   .settle_others = settle_others, .stop = stop};
    self->unmounted.jvm = jvm;
    struct perf_options timer = {.period_ns = MIN(jvm->period_ns, PERF_PERIOD_LIMIT_NS)};
    if (options->may_use_perf && !perf_source_open(&self->source, &self->engine, &timer) &&
        options->must_use_perf) {
        free(self);
        return NULL;
    }
    /* A thread that spins in the kernel would never get the samples that it is owed. */
    bool blind = self->source.perf && !perf_samples_kernel(self->source.perf);
    if (blind && options->may_stop && !options->must_use_perf)
        perf_source_close(&self->source);
    self->engine.name = self->source.perf ? "perf" : "ptrace";
    self->engine.blind_to_kernel = blind && self->source.perf;
    self->poller.may_stop = options->may_stop && !self->source.perf;
    self->poller.reads_states = true;
    poller_start(&self->poller, &self->engine);
    return &self->engine;
}
