/*
 * CPU mode without perf events: stops the threads that are running at each tick. A running thread
 * may only be waiting for a CPU, so a stack counts for the CPU time that its thread really used.
 *
 * The thread that makes the stops also waits for the ticks. If another had to wake it, a JVM's
 * thread on the same CPU could run in between, and would be seen where the scheduler left it and
 * not where the tick did. It serves several ticks in a row, and their stacks are walked together.
 */
#include <sys/param.h>

#include "base/clock.h"
#include "hotspot/code/code_cache.h"
#include "sampler/poller.h"
#include "target/live/live.h"
#include "target/proc/punctual.h"

enum {
    /* How far a thread's last stack may stand in for the time after it. */
    PERIODS_AFTER_LAST_STACK = 3,
    LARGE_STACK_BYTES = 256 << 10,
};

/* The pauses between sweeps of the cold threads, and between checks for the need of one. */
#define SWEEP_PAUSE_PER_THREAD_NS (150 * NS_PER_US)
#define CHECK_PAUSE_PER_THREAD_NS (15 * NS_PER_US)
#define SHORTEST_PAUSE_NS (2 * NS_PER_MS)
#define REST_CHECK_NS NS_PER_SECOND
#define LATE_NS NS_PER_MS
/* Longer than a turn on a busy CPU. */
#define STALL_NS (25 * NS_PER_MS)
/* How long the caller is kept waiting while ticks are served. */
#define BATCH_NS (15 * NS_PER_MS)

/* With several in one loop, none may keep the others waiting. */
static unsigned running_engines;

struct ptrace_engine {
    struct engine engine;
    struct poller poller;
    uint64_t next_sweep_ns;
    struct map resting_pcs;

    struct avoided_cpu avoided;
    uint64_t batch_end_ns;
    size_t captured; /* of the poller's `wanted` */
    size_t held_count;
    struct held_capture {              /* for each of the poller's snapshots */
        struct sampled_thread *thread; /* NULL if it gives no sample */
        uint64_t time_ns, cpu_ns;
    } held[CAPTURES_AT_ONCE];
};

struct thread_state {
    struct event last; /* the last sample; no `jvm` if there is none */
    uint64_t run_count;
    uint64_t next_rest_check_ns;
};

/* The time between two stacks goes half to each. All to the later would favour a burst's end. */
static void spend_cpu(struct ptrace_engine *self, const struct held_capture *held,
                      struct event sample)
{
    struct sampled_thread *thread = held->thread;
    struct event *last = &THREAD_STATE(thread, struct thread_state)->last;
    uint64_t cpu_ns = thread->unspent_ns - (thread->cpu_ns - held->cpu_ns);
    uint64_t earlier_ns = last->jvm ? cpu_ns / 2 : 0;
    sample.time_ns = held->time_ns;
    emit_samples(self->engine.jvm, *last, last->time_ns,
                 poller_spend_cpu(&self->poller, thread, earlier_ns));
    emit_samples(self->engine.jvm, sample, sample.time_ns,
                 poller_spend_cpu(&self->poller, thread, cpu_ns - earlier_ns));
    *last = sample;
}

static void walk_held(struct ptrace_engine *self)
{
    struct sample_walker *walker = &self->engine.jvm->walker;
    if (self->held_count)
        sample_walker_advance(walker);
    for (size_t i = 0; i < self->held_count; i++) {
        const struct held_capture *held = &self->held[i];
        const struct snapshot *snapshot = &self->poller.snapshots[i];
        if (held->thread && sample_walker_walk(walker, held->thread, snapshot))
            spend_cpu(self, held, sample_walker_event(walker, held->thread, snapshot, NULL, 0));
    }
    self->held_count = 0;
}

/* Two stacks cannot stand for all that a thread did while jpns itself was held up. */
static void note_cpu_after_stall(struct ptrace_engine *self, struct sampled_thread *thread,
                                 uint64_t cpu_ns)
{
    struct sampled_jvm *jvm = self->engine.jvm;
    uint64_t unspent_ns = thread->unspent_ns;
    uint64_t limit_ns = MAX(STALL_NS, PERIODS_AFTER_LAST_STACK * jvm->period_ns);
    poller_note_cpu(&self->poller, thread, cpu_ns);
    if (thread->unspent_ns <= unspent_ns + limit_ns)
        return;
    uint64_t lost_ns = thread->unspent_ns - unspent_ns - limit_ns;
    jvm->lost += poller_spend_cpu(&self->poller, thread, lost_ns);
    /* Its captures that still wait for their walks leave what came after them unspent. */
    for (size_t i = 0; i < self->held_count; i++)
        if (self->held[i].thread == thread)
            self->held[i].cpu_ns += lost_ns;
}

/* Gives whether the snapshot shows what the thread uses its CPU time for. */
static bool note_snapshot(struct ptrace_engine *self, struct sampled_thread *thread,
                          const struct snapshot *snapshot)
{
    struct thread_state *state = THREAD_STATE(thread, struct thread_state);
    if (snapshot->exited || poller_came_too_late(&self->poller, snapshot))
        return false;
    /* Such a thread was woken and waited for a CPU. Its stack shows where it slept, not its work.
     */
    bool was_only_waking = snapshot->run_count != state->run_count &&
                           map_get(&self->resting_pcs, snapshot->registers.pc);
    if (snapshot->cpu_known) {
        note_cpu_after_stall(self, thread, snapshot->cpu_ns);
        state->run_count = snapshot->run_count;
    }
    if (snapshot->method == CAPTURE_RESTING)
        map_put(&self->resting_pcs, snapshot->registers.pc, self);
    return snapshot->method != CAPTURE_RESTING && !was_only_waking;
}

/* A library may be unloaded, a carrier may mount another thread, and large copies add up. */
static bool walk_can_wait(const struct inspection *inspection, const struct sampled_thread *thread,
                          const struct snapshot *snapshot)
{
    uint64_t pc = snapshot->registers.pc;
    return inspection->vm && !thread->is_carrier && snapshot->stack_size < LARGE_STACK_BYTES &&
           (code_cache_holds(inspection->vm, pc) ||
            modules_at(inspection->modules, pc) == inspection->libjvm);
}

/* Captures as many of the wanted threads as there is room for. False if the batch must end. */
static bool capture_wanted(struct ptrace_engine *self)
{
    struct poller *poller = &self->poller;
    struct sample_walker *walker = &self->engine.jvm->walker;
    size_t count = MIN(poller->wanted.count - self->captured, CAPTURES_AT_ONCE - self->held_count);
    if (!count)
        return self->captured == poller->wanted.count;
    if (!self->held_count)
        sample_walker_expect(walker);
    struct snapshot *snapshots = poller->snapshots + self->held_count;
    poller_capture(poller, poller->wanted.items + self->captured, snapshots, count);
    bool can_wait = !live_job_must_end(walker->inspection->target);
    for (size_t i = 0; i < count; i++) {
        struct sampled_thread *thread = poller->wanted.items[self->captured++];
        bool counts = note_snapshot(self, thread, &snapshots[i]);
        can_wait &= !counts || walk_can_wait(walker->inspection, thread, &snapshots[i]);
        self->held[self->held_count++] =
            (struct held_capture){counts ? thread : NULL, monotonic_ns(), thread->cpu_ns};
    }
    if (self->captured == poller->wanted.count)
        self->captured = poller->wanted.count = 0;
    return can_wait && self->held_count < CAPTURES_AT_ONCE;
}

static void consider_thread(struct engine *engine, struct sampled_thread *thread,
                            const struct thread_activity *activity)
{
    struct poller *poller = &((struct ptrace_engine *)engine)->poller;
    struct thread_state *state = THREAD_STATE(thread, struct thread_state);
    uint64_t now = monotonic_ns();
    bool had_a_cpu =
        (thread->cpu_noted || thread->born_while_sampling) &&
        (activity->cpu_ns != thread->cpu_ns || activity->run_count != state->run_count);
    if (poller->missed_ticks * engine->jvm->period_ns > STALL_NS)
        note_cpu_after_stall((struct ptrace_engine *)engine, thread, activity->cpu_ns);
    else
        poller_note_cpu(poller, thread, activity->cpu_ns);
    state->run_count = activity->run_count;
    thread->may_cool = true;
    if (!had_a_cpu || (!activity->running && now < state->next_rest_check_ns))
        return;
    /* Now and then a thread is read where it sleeps, for `resting_pcs`. That takes no stop. */
    if (!activity->running)
        state->next_rest_check_ns = now + REST_CHECK_NS;
    VEC_PUSH(&poller->wanted, thread);
}

static void poll_threads(struct ptrace_engine *self)
{
    uint64_t now = monotonic_ns();
    poller_poll_hot(&self->poller, consider_thread);
    if (now >= self->next_sweep_ns) {
        size_t polled = poller_sweep(&self->poller, consider_thread);
        uint64_t pause_ns = SWEEP_PAUSE_PER_THREAD_NS * polled +
                            CHECK_PAUSE_PER_THREAD_NS * self->poller.cold.count;
        self->next_sweep_ns = now + MAX(pause_ns, SHORTEST_PAUSE_NS);
    }
}

static void await_tick(struct ptrace_engine *self)
{
    struct poller *poller = &self->poller;
    uint64_t tick_ns = poller->tick_ns;
    while (!poller_take_tick(poller))
        punctual_sleep_until(&self->avoided, tick_ns);
    bool is_late = monotonic_ns() > tick_ns + LATE_NS;
    poll_threads(self);
    if (is_late && poller->wanted.count)
        punctual_avoid_thread(&self->avoided, live_tasks(sampled_target(self->engine.jvm)),
                              poller->wanted.items[0]->thread.tid);
}

/* A job for the thread that makes the stops. */
static void serve_ticks(void *context)
{
    struct ptrace_engine *self = context;
    struct poller *poller = &self->poller;
    for (;;) {
        if (!poller->wanted.count)
            await_tick(self);
        if (!capture_wanted(self))
            return;
        uint64_t now = monotonic_ns();
        if (MAX(now, poller->tick_ns) >= self->batch_end_ns ||
            (self->held_count && now < self->engine.jvm->walker.hurry_until_ns) ||
            thread_table_listing_due(&self->engine.jvm->threads, now))
            return;
    }
}

static uint64_t batch_span_ns(const struct ptrace_engine *self)
{
    return running_engines == 1 && !self->poller.serves_perf ? BATCH_NS : 0;
}

static void sample_batch(struct ptrace_engine *self)
{
    struct sampled_jvm *jvm = self->engine.jvm;
    struct poller *poller = &self->poller;
    self->batch_end_ns = MIN(monotonic_ns() + batch_span_ns(self), jvm->end_ns);
    if (poller->tick_ns > self->batch_end_ns)
        return;
    do {
        live_run_stopping_job(sampled_target(jvm), serve_ticks, self, self->batch_end_ns);
        walk_held(self);
    } while (poller->wanted.count && monotonic_ns() < jvm->end_ns);
    self->captured = poller->wanted.count = 0;
    engine_follow_threads(&self->engine);
}

static void schedule_batch(struct ptrace_engine *self)
{
    uint64_t tick_ns = self->poller.tick_ns;
    self->engine.due_ns = tick_ns - (tick_ns < self->engine.jvm->end_ns ? batch_span_ns(self) : 0);
}

static void note_cpu(struct engine *engine, struct sampled_thread *thread,
                     const struct thread_activity *activity)
{
    poller_note_cpu(&((struct ptrace_engine *)engine)->poller, thread, activity->cpu_ns);
}

static void drain(struct engine *engine, bool all)
{
    struct ptrace_engine *self = (struct ptrace_engine *)engine;
    if (all) { /* CPU time that no poll has seen would be neither sampled nor lost */
        poller_poll_hot(&self->poller, note_cpu);
        poller_sweep(&self->poller, note_cpu);
    } else {
        sample_batch(self);
        schedule_batch(self);
    }
}

static void settle(struct engine *engine, struct sampled_thread *thread, enum settling settling)
{
    struct event *last = &THREAD_STATE(thread, struct thread_state)->last;
    if (settling == SETTLE_FORGET)
        last->jvm = NULL;
    if (settling != SETTLE_ALL)
        return;
    uint64_t samples =
        poller_spend_cpu(&((struct ptrace_engine *)engine)->poller, thread, thread->unspent_ns);
    uint64_t placed = last->jvm ? MIN(samples, PERIODS_AFTER_LAST_STACK) : 0;
    emit_samples(engine->jvm, *last, last->time_ns, placed);
    engine->jvm->lost += samples - placed;
}

static void stop(struct engine *engine)
{
    struct ptrace_engine *self = (struct ptrace_engine *)engine;
    running_engines--;
    poller_free(&self->poller);
    map_free(&self->resting_pcs);
    free(self);
}

static struct engine *start(struct sampled_jvm *jvm, bool serves_perf)
{
    struct ptrace_engine *self = NEW(struct ptrace_engine);
    self->engine = (struct engine){jvm, "ptrace", .drain = drain, .settle = settle, .stop = stop};
    self->poller.may_stop = self->poller.weighs_cpu = true;
    self->poller.serves_perf = serves_perf;
    poller_start(&self->poller, &self->engine);
    poll_threads(self); /* for the CPU time that each starts from */
    self->poller.wanted.count = 0;
    running_engines++;
    schedule_batch(self);
    return &self->engine;
}

struct engine *ptrace_engine_start(struct sampled_jvm *jvm)
{
    return start(jvm, false);
}

struct engine *ptrace_helper_start(struct sampled_jvm *jvm)
{
    return start(jvm, true);
}

void ptrace_helper_adopt(struct engine *helper, struct sampled_thread *thread)
{
    struct poller *poller = &((struct ptrace_engine *)helper)->poller;
    struct thread_activity activity;
    if (poller_poll(poller, thread, &activity))
        poller_note_cpu(poller, thread, activity.cpu_ns);
    thread->unspent_ns = 0; /* perf events have sampled that time */
    *THREAD_STATE(thread, struct thread_state) = (struct thread_state){0};
}
