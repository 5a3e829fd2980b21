#include "sampler/perf_source.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/notice.h"
#include "target/live/poll.h"

/* Code can be freed between a sample and its walk, so the wait is short; but each wake-up costs. */
#define DRAIN_INTERVAL_NS (15 * NS_PER_MS)
/* While the samples are all in known code and need nothing but their copies, it grows to this. */
#define LONGEST_DRAIN_INTERVAL_NS (120 * NS_PER_MS)
#define NEWS_INTERVAL_NS (25 * NS_PER_MS) /* between looks for news meanwhile */
#define HURRIED_DRAIN_NS NS_PER_MS        /* while the walker asks for haste */
/* The code that an older sample ran may be gone, and other code in its place. */
#define OLDEST_SAMPLE_NS (2 * NS_PER_SECOND)
#define REAP_INTERVAL_NS (5 * NS_PER_SECOND)
/* How long a carrier is left to stops, before perf events are given another try. */
#define STOPS_FOR_NS (30 * NS_PER_SECOND)

/* Stops take over once more than one in MISS_COST samples of virtual threads comes too late. */
enum {
    MISS_COST = 20,
    CREDIT_LIMIT = 5 * MISS_COST,
};

/* New code is in doubt if any was freed during the wait, so the wait grows only if it is rare. */
enum {
    SAMPLES_PER_NEW_CODE = 16
};

static bool arm(struct perf_source *source, struct sampled_thread *thread, struct error *error)
{
    if (!perf_arm(source->perf, thread->thread.tid, error))
        return false;
    thread->source = thread->thread.tid;
    thread->covered_ns = monotonic_ns();
    return true;
}

void perf_source_cover(struct perf_source *source, struct sampled_thread *thread)
{
    uint64_t now = monotonic_ns();
    if (perf_room(source->perf) == 0 && now >= source->next_reap_ns) {
        perf_reap(source->perf);
        source->next_reap_ns = now + REAP_INTERVAL_NS;
    }
    struct error ignored; /* its samples will count as lost */
    arm(source, thread, &ignored);
}

/* Even a lazy start arms one thread, which tells whether this JVM can be armed at all. */
static bool arm_first_threads(struct perf_source *source, struct error *error)
{
    struct thread_table *table = &source->engine->jvm->threads;
    source->arms_lazily = !source->inherits || table->threads.count > perf_room(source->perf);
    bool any_armed = false;
    VEC_EACH(&table->threads, thread) {
        any_armed |= arm(source, *thread, error);
        if (any_armed && source->arms_lazily)
            break;
    }
    table->outdated |= source->inherits; /* for those that were started meanwhile */
    return any_armed;
}

void perf_source_close(struct perf_source *source)
{
    perf_close(source->perf);
    source->perf = NULL;
    perf_batch_free(&source->batch);
}

bool perf_source_open(struct perf_source *source, struct engine *engine,
                      const struct perf_options *options)
{
    struct sampled_jvm *jvm = engine->jvm;
    struct target *target = sampled_target(jvm);
    *source = (struct perf_source){
        .engine = engine, .inherits = options->inherit, .has_probes = options->probe_count > 0};
    source->perf = perf_open(target->pid, target->cpu, options, &jvm->fallback);
    if (!source->perf)
        return false;
    code_reuse_mark_drain(&jvm->walker.last_drain, jvm->walker.inspection);
    if (arm_first_threads(source, &jvm->fallback))
        jvm->fallback.code = ERROR_NONE;
    else
        perf_source_close(source);
    return source->perf != NULL;
}

static void note_start(struct perf_source *source, const struct perf_news *news)
{
    struct thread_table *table = &source->engine->jvm->threads;
    struct sampled_thread *thread = thread_table_find(table, news->tid);
    if (!thread || thread->exited)
        thread = thread_table_add(table, news->tid);
    const struct sampled_thread *creator = thread_table_find(table, news->creator);
    if (source->inherits && !thread->source && creator && creator->covered_ns < news->time_ns)
        thread->source = creator->source;
    if (!thread->source)
        table->outdated = true;
}

static void read_news(struct perf_source *source)
{
    struct thread_table *table = &source->engine->jvm->threads;
    VEC_EACH(&source->batch.news, news) {
        struct sampled_thread *thread = thread_table_find(table, news->tid);
        if (news->kind == PERF_THREAD_STARTED)
            note_start(source, news);
        else if (thread && news->kind == PERF_THREAD_EXITED)
            thread->exited = true;
        else if (thread && !thread->thread.object) /* the kernel keeps only 15 bytes of a name */
            thread_table_rename(table, thread, news->name);
    }
    VEC_EACH(&source->batch.samples, sample) {
        const struct sampled_thread *thread = thread_table_find(table, sample->tid);
        if (!thread || (!thread->listed && !thread->exited))
            table->outdated = true;
    }
}

/* Runs before the threads are listed again, so that news of an inheritance has had time to come. */
static void cover_new_threads(struct perf_source *source)
{
    struct thread_table *table = &source->engine->jvm->threads;
    if (!source->arms_lazily && source->covered_listing_ns != table->listed_ns) {
        source->covered_listing_ns = table->listed_ns;
        VEC_EACH(&table->threads, thread)
            if (!(*thread)->source && !(*thread)->exited)
                perf_source_cover(source, *thread);
    }
}

/* The modules are those of now. They cannot name a pc over which a library was mapped since. */
static bool library_came_later(struct perf_source *source, const struct perf_sample *sample)
{
    const struct sample_walker *walker = &source->engine->jvm->walker;
    if (source->refreshes_seen != walker->libraries.refreshes) {
        source->refreshes_seen = walker->libraries.refreshes;
        source->newest_mapping_ns = perf_catch_up(source->perf);
    }
    if (sample->time_ns < source->newest_mapping_ns)
        VEC_EACH(&walker->stack.frames, frame)
            if (frame->kind == FRAME_NATIVE &&
                perf_remapped_since(source->perf, frame->pc, sample->time_ns))
                return true;
    return false;
}

/* A perf sample lacks the frames that are frozen in the heap. A stop copies those too. */
static void weigh_stops(struct perf_source *source, struct sampled_thread *carrier, bool missed)
{
    const struct sampler_options *options = &source->engine->jvm->options;
    uint64_t now = monotonic_ns();
    if (!options->may_stop || options->must_use_perf || source->has_probes ||
        now < carrier->stops_until_ns)
        return;
    bool is_first = !source->overdrawn_ns;
    if (!missed)
        source->credit += source->credit < CREDIT_LIMIT;
    else if (source->credit >= MISS_COST)
        source->credit -= MISS_COST;
    else
        source->overdrawn_ns = now;
    /* The other carriers run the same threads, and follow at their next sample. */
    if (!source->overdrawn_ns || now > source->overdrawn_ns + STOPS_FOR_NS / 2 ||
        carrier->refuses_stops)
        return;
    carrier->stops_from_ns = now;
    carrier->stops_until_ns = now + STOPS_FOR_NS;
    if (is_first)
        notice("virtual threads run on before perf events can give their whole stacks, so their "
               "carriers are sampled with ptrace; --engine perf stops no thread");
}

bool perf_source_walk(struct perf_source *source, struct sampled_thread *thread,
                      const struct perf_sample *sample, struct event *event)
{
    const struct perf_batch *batch = &source->batch;
    struct sample_walker *walker = &source->engine->jvm->walker;
    struct snapshot snapshot = perf_snapshot(batch, sample, walker->inspection->target->cpu);
    if (monotonic_ns() > sample->time_ns + OLDEST_SAMPLE_NS ||
        !sample_walker_walk(walker, thread, &snapshot) || library_came_later(source, sample)) {
        source->unsettled = true;
        return false;
    }
    const uint64_t *kernel_pcs =
        sample->kernel_count ? batch->kernel_pcs.items + sample->kernel_start : NULL;
    *event = sample_walker_event(walker, thread, &snapshot, kernel_pcs, sample->kernel_count);
    source->unsettled |=
        thread->is_carrier || walker->needed_more || walker->stack.end != WALK_COMPLETE;
    if (event->thread && event->thread->is_virtual)
        weigh_stops(source, thread, walker->stack.end == WALK_CONTINUATION_CHANGED);
    return true;
}

struct sampled_thread *perf_source_thread(struct perf_source *source,
                                          const struct perf_sample *sample)
{
    struct sampled_jvm *jvm = source->engine->jvm;
    struct sampled_thread *thread = thread_table_find(&jvm->threads, sample->tid);
    uint64_t sp = sample->registers.value[sampled_target(jvm)->cpu->sp];
    bool overshoots = thread && sp + sample->stack_size > thread->thread.stack_high;
    if (overshoots && !thread->exited) {
        struct capture_request own =
            thread_capture_request(jvm->walker.inspection, &thread->thread);
        if (own.stack_high)
            perf_set_stack_base(source->perf, own.tid, own.stack_high);
    }
    return thread && thread->selected && sample->source == thread->source ? thread : NULL;
}

void perf_source_take(struct perf_source *source)
{
    struct sample_walker *walker = &source->engine->jvm->walker;
    uint64_t now = monotonic_ns();
    source->taken_ns = now;
    source->due_ns = now + (now < walker->hurry_until_ns ? HURRIED_DRAIN_NS : DRAIN_INTERVAL_NS);
    walker->before_batch = code_reuse_mark_drain(&walker->last_drain, walker->inspection);
    perf_take(source->perf, &source->batch);
    read_news(source);
    cover_new_threads(source);
}

void perf_source_pace(struct perf_source *source)
{
    const struct sample_walker *walker = &source->engine->jvm->walker;
    const struct vm *vm = walker->inspection->vm;
    uint64_t code_known = vm ? vm->code_known : 0;
    const struct perf_batch *batch = &source->batch;
    bool calm = !source->unsettled && !batch->news.count && !batch->library_loaded &&
                !batch->lost && source->taken_ns >= walker->hurry_until_ns &&
                code_known - source->code_known <= batch->samples.count / SAMPLES_PER_NEW_CODE;
    source->code_known = code_known;
    source->unsettled = false;
    source->interval_ns =
        calm ? MIN(MAX(2 * source->interval_ns, DRAIN_INTERVAL_NS), LONGEST_DRAIN_INTERVAL_NS) : 0;
}

bool perf_source_can_wait(struct perf_source *source)
{
    uint64_t now = monotonic_ns();
    /* A thread that has started must be listed while it lasts, or it has only the kernel's name. */
    if (now >= source->taken_ns + source->interval_ns || perf_has_news(source->perf))
        return false;
    source->due_ns = MIN(now + NEWS_INTERVAL_NS, source->taken_ns + source->interval_ns);
    return true;
}

void perf_source_prepare(struct perf_source *source)
{
    struct sample_walker *walker = &source->engine->jvm->walker;
    engine_follow_threads(source->engine);
    if (source->batch.library_loaded) {
        inspection_refresh_modules(walker->inspection);
        source->newest_mapping_ns = perf_catch_up(source->perf);
    }
    sample_walker_advance(walker);
}

void perf_source_take_probed(struct perf_source *source)
{
    struct sampled_jvm *jvm = source->engine->jvm;
    perf_source_take(source);
    if (source->arms_lazily && source->covered_listing_ns != jvm->threads.listed_ns) {
        source->covered_listing_ns = jvm->threads.listed_ns;
        VEC_EACH(&jvm->threads.threads, entry) {
            struct sampled_thread *thread = *entry;
            struct thread_activity activity;
            if (thread->source || thread->exited || !thread->selected ||
                !live_poll_thread(sampled_target(jvm), thread->thread.tid, &activity))
                continue;
            if (activity.running ||
                (thread->polled_cpu_ns && activity.cpu_ns != thread->polled_cpu_ns))
                perf_source_cover(source, thread);
            thread->polled_cpu_ns = activity.cpu_ns;
        }
    }
    perf_source_prepare(source);
    jvm->lost += source->batch.lost;
}
