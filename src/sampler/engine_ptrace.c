/*
 * CPU mode without perf events: stops the threads that are running at each tick. A running thread
 * may only be waiting for a CPU, so a stack counts for the CPU time that its thread really used.
 */
#include <sys/param.h>

#include "base/clock.h"
#include "sampler/poller.h"

enum {
    /* How far a thread's last stack may stand in for the time after it. */
    PERIODS_AFTER_LAST_STACK = 3
};

/* The pauses between sweeps of the cold threads, and between checks for the need of one. */
#define SWEEP_PAUSE_PER_THREAD_NS (150 * NS_PER_US)
#define CHECK_PAUSE_PER_THREAD_NS (15 * NS_PER_US)
#define REST_CHECK_NS NS_PER_SECOND

struct ptrace_engine {
    struct engine engine;
    struct poller poller;
    uint64_t next_sweep_ns;
    struct map resting_pcs;
};

struct thread_state {
    struct event last; /* the last sample; no `jvm` if there is none */
    uint64_t run_count;
    uint64_t next_rest_check_ns;
};

/* The time between two stacks goes half to each. All to the later would favour a burst's end. */
static void spend_cpu(struct ptrace_engine *self, struct sampled_thread *thread,
                      struct event sample)
{
    struct event *last = &THREAD_STATE(thread, struct thread_state)->last;
    sample.time_ns = monotonic_ns();
    if (last->jvm)
        emit_samples(self->engine.jvm, *last, last->time_ns,
                     poller_spend_cpu(&self->poller, thread, thread->unspent_ns / 2));
    emit_samples(self->engine.jvm, sample, sample.time_ns,
                 poller_spend_cpu(&self->poller, thread, thread->unspent_ns));
    *last = sample;
}

static void take_snapshot(struct engine *engine, struct sampled_thread *thread,
                          const struct snapshot *snapshot)
{
    struct ptrace_engine *self = (struct ptrace_engine *)engine;
    struct sample_walker *walker = &engine->jvm->walker;
    struct thread_state *state = THREAD_STATE(thread, struct thread_state);
    /* Such a thread was woken and waited for a CPU. Its stack shows where it slept, not its work.
     */
    bool was_only_waking = snapshot->run_count != state->run_count &&
                           map_get(&self->resting_pcs, snapshot->registers.pc);
    if (snapshot->cpu_known) {
        poller_note_cpu(&self->poller, thread, snapshot->cpu_ns);
        state->run_count = snapshot->run_count;
    }
    if (snapshot->method == CAPTURE_RESTING)
        map_put(&self->resting_pcs, snapshot->registers.pc, self);
    else if (!was_only_waking && sample_walker_walk(walker, thread, snapshot))
        spend_cpu(self, thread, sample_walker_event(walker, thread, snapshot, NULL, 0));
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
        bool swept = poller_sweep(&self->poller, consider_thread);
        uint64_t pause = swept ? SWEEP_PAUSE_PER_THREAD_NS : CHECK_PAUSE_PER_THREAD_NS;
        self->next_sweep_ns = now + pause * self->poller.cold.count;
    }
    self->engine.due_ns = self->poller.tick_ns;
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
    } else if (poller_begin_tick(&self->poller)) {
        poll_threads(self);
        poller_capture_wanted(&self->poller, take_snapshot);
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
    poller_free(&self->poller);
    map_free(&self->resting_pcs);
    free(self);
}

static struct engine *start(struct sampled_jvm *jvm, bool serves_perf)
{
    struct ptrace_engine *self = NEW(struct ptrace_engine);
    self->engine = (struct engine){jvm, "ptrace", .drain = drain, .settle = settle, .stop = stop};
    self->poller.may_stop = true;
    self->poller.serves_perf = serves_perf;
    poller_start(&self->poller, &self->engine);
    poll_threads(self); /* for the CPU time that each starts from */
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
