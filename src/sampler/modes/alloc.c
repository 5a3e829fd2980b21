/*
 * Alloc mode. Hardware breakpoints sample the JVM's slow paths, which take a new TLAB or go around
 * it. Without them, CPU samples stand in.
 */
#include <sys/param.h>

#include "base/clock.h"
#include "hotspot/threads/allocated.h"
#include "hotspot/values/value_text.h"
#include "sampler/modes/alloc_ledger.h"
#include "sampler/modes/lockstep.h"
#include "sampler/perf_source.h"

#define ROUND_NS (100 * NS_PER_MS)
#define HIT_SPACING_NS (100 * NS_PER_US)

enum {
    KLASS_ARGUMENT = 0,
    OBJECT_ARGUMENT = 1,
    BYTES_ARGUMENT = 2,
};

/* A round that was paused almost throughout says too little to be scaled up any further. */
static const double least_coverage = 0.01;

struct alloc_engine {
    struct engine engine;
    struct perf_source source;
    struct engine *stand_in; /* NULL while there are breakpoints */
    struct ledger ledger;
    struct lockstep lockstep;
    struct {
        uint64_t start_ns, paused_ns;
        uint64_t taken, lost;
    } round;
};

/* Stands between the JVM's events and their sink. */
static void intercept(void *context, const struct event *event)
{
    struct alloc_engine *self = context;
    if (event->kind != EVENT_SAMPLE) {
        self->ledger.sink.add(self->ledger.sink.context, event);
        return;
    }
    struct event sample = *event;
    sample.stack = stack_from_java(self->engine.jvm->options.table, event->stack);
    ledger_add(&self->ledger, &sample);
}

static bool take_hit(struct alloc_engine *self, struct sampled_thread *thread,
                     const struct perf_sample *hit)
{
    struct sampled_jvm *jvm = self->engine.jvm;
    const int *arguments = sampled_target(jvm)->cpu->arguments;
    struct event sample;
    if (!perf_source_walk(&self->source, thread, hit, &sample))
        return false;
    const struct klass *klass =
        klass_at(jvm->walker.inspection->vm, hit->registers.value[arguments[KLASS_ARGUMENT]]);
    AUTO_TEXT struct text name = {0};
    if (klass)
        text_add_class_name(&name, klass);
    sample.class_name =
        stack_table_string(jvm->options.table, klass ? text_string(&name) : "[unknown]");
    sample.weight = hit->registers.value[arguments[BYTES_ARGUMENT]];
    sample.time_ns = hit->time_ns;
    sample.count = 1;
    if (!sample.thread)
        return true;
    lockstep_add(&self->lockstep, jvm->walker.inspection->vm,
                 (struct tlab){hit->tid, hit->time_ns,
                               hit->registers.value[arguments[OBJECT_ARGUMENT]], sample.weight});
    emit_event(jvm, sample);
    return true;
}

static void take_hits(struct alloc_engine *self)
{
    struct sampled_jvm *jvm = self->engine.jvm;
    const struct perf_batch *batch = &self->source.batch;
    uint64_t lost_before = jvm->lost;
    perf_source_take_probed(&self->source);
    VEC_EACH(&batch->samples, hit) {
        struct sampled_thread *thread = perf_source_thread(&self->source, hit);
        jvm->lost +=
            thread ? !take_hit(self, thread, hit) : !thread_table_find(&jvm->threads, hit->tid);
    }
    jvm->cost_ns += batch->cost_ns;
    jvm->paused_ns += batch->paused_ns;
    self->round.paused_ns += batch->paused_ns;
    self->round.taken += batch->samples.count;
    self->round.lost += jvm->lost - lost_before;
}

static void end_round(struct alloc_engine *self)
{
    uint64_t now = monotonic_ns();
    double coverage = 1 - (double)self->round.paused_ns / (double)(now - self->round.start_ns);
    if (self->round.lost)
        coverage *= (double)self->round.taken / (double)(self->round.taken + self->round.lost);
    ledger_end_round(&self->ledger, MAX(coverage, least_coverage));
    self->round = (__typeof__(self->round)){.start_ns = now};
}

static void drain(struct engine *engine, bool all)
{
    struct alloc_engine *self = (struct alloc_engine *)engine;
    if (self->stand_in)
        self->stand_in->drain(self->stand_in, all);
    else
        take_hits(self);
    if (all || monotonic_ns() >= self->round.start_ns + ROUND_NS)
        end_round(self);
    engine->due_ns = self->stand_in ? self->stand_in->due_ns : self->source.due_ns;
}

static void settle(struct engine *engine, struct sampled_thread *thread, enum settling settling)
{
    struct alloc_engine *self = (struct alloc_engine *)engine;
    if (self->stand_in)
        self->stand_in->settle(self->stand_in, thread, settling);
    ledger_settle(&self->ledger, thread, settling);
}

static void stop(struct engine *engine)
{
    struct alloc_engine *self = (struct alloc_engine *)engine;
    if (self->stand_in)
        self->stand_in->stop(self->stand_in);
    perf_source_close(&self->source);
    lockstep_finish(&self->lockstep);
    ledger_free(&self->ledger);
    engine->jvm->options.sink = self->ledger.sink;
    free(self);
}

static bool set_breakpoints(struct alloc_engine *self, struct vm *vm)
{
    static const char *const symbols[][2] = {SYMBOLS_ALLOCATION};
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        uint64_t new_tlab = vm_symbol(vm, symbols[i][0]), outside = vm_symbol(vm, symbols[i][1]);
        struct perf_options options = {
            .period_ns = HIT_SPACING_NS,
            .probes = {{.kind = PROBE_NEWS},
                       {PROBE_BREAKPOINT, new_tlab},
                       {PROBE_BREAKPOINT, outside}},
            .probe_count = 3,
            .inherit = true,
        };
        if (new_tlab && outside)
            return perf_source_open(&self->source, &self->engine, &options);
    }
    return fail(&self->engine.jvm->fallback, ERROR_NOT_FOUND,
                "libjvm lacks the symbols of its allocation paths, which its debug file has");
}

static bool start_stand_in(struct alloc_engine *self, const struct vm *vm)
{
    struct sampled_jvm *jvm = self->engine.jvm;
    struct error cause = jvm->fallback;
    if (!vm_counts_allocations(vm))
        return fail(
            &jvm->fallback, ERROR_UNSUPPORTED,
            "this JVM does not say what its threads allocate, and breakpoints are not in use");
    self->stand_in = cpu_engine_start(jvm);
    if (!self->stand_in)
        return false;
    jvm->fallback = cause;
    self->engine.name = self->stand_in->name;
    self->engine.approximate = true;
    return true;
}

struct engine *alloc_engine_start(struct sampled_jvm *jvm)
{
    struct vm *vm = jvm->walker.inspection->vm;
    if (!vm) {
        fail(&jvm->fallback, ERROR_UNSUPPORTED,
             "alloc mode needs the JVM's layout, which is unknown");
        return NULL;
    }
    struct alloc_engine *self = NEW(struct alloc_engine);
    self->engine = (struct engine){jvm, "perf", .drain = drain, .settle = settle, .stop = stop};
    self->ledger = (struct ledger){.jvm = jvm, .sink = jvm->options.sink};
    jvm->options.sink = (struct event_sink){intercept, self};
    self->ledger.holds_bytes = jvm->options.may_use_perf && set_breakpoints(self, vm);
    if (!self->ledger.holds_bytes && !start_stand_in(self, vm)) {
        stop(&self->engine);
        return NULL;
    }
    ledger_open(&self->ledger);
    self->round.start_ns = monotonic_ns();
    return &self->engine;
}
