/*
 * Lock mode: at every tick, the threads that sleep in wait for a lock. One that has not run keeps
 * its wait. Only a lock's holder is ever stopped, and only if its stack is wanted.
 */
#include "base/clock.h"
#include "base/notice.h"
#include "hotspot/heap/guard.h"
#include "sampler/modes/lock_wait.h"
#include "sampler/poller.h"

struct holding {
    const struct event_thread *thread;
    const struct stack_trace *stack;
};

struct lock_engine {
    struct engine engine;
    struct poller poller;
    bool told_of_virtual_threads;

    /* In the tick at hand */
    uint64_t epoch; /* the heap's, before the captures */
    VEC(struct sampled_thread *) waiters;
    struct holding captured;
    struct map holdings; /* by lock */
    struct arena arena;
};

struct thread_state {
    struct awaited_lock lock;
    struct event wait; /* with the ticks that are yet to be turned out */
    uint64_t ticks;    /* that this tick stands for */
    uint64_t unread;   /* ticks at which it slept while a collection hid its wait */
    bool is_java;
};

static void report_wait(const struct sampled_jvm *jvm, struct event *wait)
{
    wait->weight = wait->duration_ns = wait->count * jvm->period_ns;
    if (wait->count && wait->thread)
        emit_event(jvm, *wait);
    wait->time_ns += wait->duration_ns;
    wait->count = 0;
}

static void take_waiter(struct engine *engine, struct sampled_thread *thread,
                        const struct snapshot *snapshot)
{
    struct lock_engine *self = (struct lock_engine *)engine;
    struct sampled_jvm *jvm = engine->jvm;
    struct thread_state *state = THREAD_STATE(thread, struct thread_state);
    if (snapshot->method == CAPTURE_FAILED || !sample_walker_walk(&jvm->walker, thread, snapshot))
        return;
    struct awaited_lock lock = {0};
    struct heap_guard guard = heap_guard(jvm->walker.inspection->vm, NULL);
    while (heap_guard_next(&guard))
        lock = lock_awaited_by(&jvm->walker, thread, snapshot);
    /* The snapshot has the address of what it parks for, which a collection may have moved. */
    thread->may_cool = guard.epoch && guard.epoch == self->epoch;
    if (!thread->may_cool && !lock.monitor) {
        state->unread += state->ticks;
        return;
    }
    state->ticks += state->unread;
    state->unread = 0;
    state->lock = lock;
    if (!lock.class_name)
        return;
    state->wait = sample_walker_event(&jvm->walker, thread, snapshot, NULL, 0);
    if (!state->wait.thread)
        return;
    state->wait.stack = stack_from_java(jvm->options.table, state->wait.stack);
    state->wait.time_ns = self->poller.slot_ns - state->ticks * jvm->period_ns;
    state->wait.class_name = lock.class_name;
    state->wait.state = lock.monitor ? STATE_BLOCKED : STATE_WAITING;
    state->wait.resting = true;
    VEC_PUSH(&self->waiters, thread);
}

static void tell_of_virtual_threads(struct lock_engine *self)
{
    if (!self->told_of_virtual_threads)
        notice("a virtual thread's wait counts only while it is pinned to its carrier; "
               "-m wall --virtual shows the others");
    self->told_of_virtual_threads = true;
}

/* A tick that comes late stands for those that it has missed. */
static void consider_thread(struct engine *engine, struct sampled_thread *thread,
                            const struct thread_activity *activity)
{
    struct lock_engine *self = (struct lock_engine *)engine;
    struct thread_state *state = THREAD_STATE(thread, struct thread_state);
    if (thread->is_carrier)
        tell_of_virtual_threads(self);
    /* A new thread may be waiting already when the JVM's list first shows it. */
    bool was_java = state->is_java;
    state->is_java = thread->thread.java_thread != 0;
    if (!state->is_java || !was_java)
        thread->may_cool = !state->is_java;
    if (!state->is_java)
        return;
    state->ticks = self->poller.missed_ticks + 1;
    bool has_moved = state->lock.class_name && !state->lock.monitor && self->epoch &&
                     state->lock.epoch != self->epoch && engine->jvm->options.wants_holders;
    if (!activity->ran && thread->may_cool && !has_moved) {
        if (state->lock.class_name && state->wait.thread)
            VEC_PUSH(&self->waiters, thread);
        return;
    }
    report_wait(engine->jvm, &state->wait);
    if (activity->ran) {
        engine->jvm->lost += state->unread;
        state->unread = 0;
    }
    state->lock.class_name = NULL;
    thread->may_cool = false;
    if (!activity->running)
        VEC_PUSH(&self->poller.wanted, thread);
}

static void take_holder(struct engine *engine, struct sampled_thread *thread,
                        const struct snapshot *snapshot)
{
    struct sample_walker *walker = &engine->jvm->walker;
    if (!sample_walker_walk(walker, thread, snapshot))
        return;
    bool matches = thread->matches;
    thread->matches = true; /* the selectors choose the waiters */
    struct event sample = sample_walker_event(walker, thread, snapshot, NULL, 0);
    thread->matches = matches;
    ((struct lock_engine *)engine)->captured = (struct holding){sample.thread, sample.stack};
}

static struct sampled_thread *holder_now(struct sample_walker *walker,
                                         const struct awaited_lock *lock, const char **why_not)
{
    struct sampled_thread *holder = NULL;
    struct heap_guard guard = heap_guard(walker->inspection->vm, NULL);
    while (heap_guard_next(&guard))
        holder = lock_holder(walker, lock, why_not);
    return holder;
}

/* Gives no stack if the run ends first. */
static struct holding capture_holder(struct lock_engine *self, const struct awaited_lock *lock)
{
    struct sampled_jvm *jvm = self->engine.jvm;
    const char *why_not = "the lock was changing hands, or records no holder";
    sample_walker_advance(&jvm->walker);
    struct sampled_thread *holder = holder_now(&jvm->walker, lock, &why_not);
    self->captured = (struct holding){0};
    if (holder) {
        VEC_PUSH(&self->poller.wanted, holder);
        self->poller.may_stop = jvm->options.may_stop && !jvm->options.must_use_perf;
        size_t too_late = poller_capture_wanted(&self->poller, take_holder);
        self->poller.may_stop = false;
        if (too_late)
            return self->captured;
        if (!self->captured.stack)
            why_not = "the stack of the lock's holder could not be read";
    }
    /* If it has let go meanwhile, its stack may be from after that. */
    if (self->captured.stack && holder_now(&jvm->walker, lock, &why_not) == holder)
        return self->captured;
    return (struct holding){NULL, stack_table_stack(jvm->options.table, NULL, why_not)};
}

static bool note_holder(struct lock_engine *self, struct thread_state *state)
{
    uint64_t key = state->lock.monitor ? state->lock.monitor : state->lock.object;
    struct holding *holding = map_get(&self->holdings, key);
    if (!holding) {
        holding = ARENA_NEW(&self->arena, struct holding);
        *holding = capture_holder(self, &state->lock);
        map_put(&self->holdings, key, holding);
    }
    if (!holding->stack)
        return false;
    if (holding->thread != state->wait.holder || holding->stack != state->wait.holder_stack)
        report_wait(self->engine.jvm, &state->wait);
    state->wait.holder = holding->thread;
    state->wait.holder_stack = holding->stack;
    return true;
}

static void tick(struct lock_engine *self)
{
    struct poller *poller = &self->poller;
    self->epoch = heap_epoch(self->engine.jvm->walker.inspection->vm);
    self->waiters.count = 0;
    poller_poll_hot(poller, consider_thread);
    poller_sweep(poller, consider_thread);
    VEC_EACH(&poller->cold, thread)
        consider_thread(&self->engine, *thread, &(struct thread_activity){.ran = false});
    poller_capture_wanted(poller, take_waiter);
    VEC_EACH(&self->waiters, thread) {
        struct thread_state *state = (*thread)->engine_state;
        if (!self->engine.jvm->options.wants_holders || note_holder(self, state))
            state->wait.count += state->ticks;
        else
            self->engine.jvm->lost += state->ticks;
    }
    map_free(&self->holdings);
    arena_free(&self->arena);
}

static void drain(struct engine *engine, bool all)
{
    struct lock_engine *self = (struct lock_engine *)engine;
    if (!all && poller_begin_tick(&self->poller))
        tick(self);
    engine->due_ns = self->poller.tick_ns;
}

static void settle(struct engine *engine, struct sampled_thread *thread, enum settling settling)
{
    struct thread_state *state = THREAD_STATE(thread, struct thread_state);
    report_wait(engine->jvm, &state->wait);
    if (settling == SETTLE_FORGET) {
        thread->may_cool = false;
        *state = (struct thread_state){0};
    }
}

static void stop(struct engine *engine)
{
    struct lock_engine *self = (struct lock_engine *)engine;
    poller_free(&self->poller);
    VEC_FREE(&self->waiters);
    free(self);
}

struct engine *lock_engine_start(struct sampled_jvm *jvm)
{
    const struct sampler_options *options = &jvm->options;
    if (!jvm->walker.inspection->vm) {
        fail(&jvm->fallback, ERROR_UNSUPPORTED,
             "lock mode needs the JVM's layout, which is unknown");
        return NULL;
    }
    bool stops = options->wants_holders && options->may_stop && !options->must_use_perf;
    struct lock_engine *self = NEW(struct lock_engine);
    self->engine = (struct engine){jvm, stops ? "ptrace" : "proc", .drain = drain, .settle = settle,
                                   .stop = stop};
    self->poller.reads_states = true;
    poller_start(&self->poller, &self->engine);
    return &self->engine;
}
