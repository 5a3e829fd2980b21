/*
 * Running threads, through perf events. Threads that exist are armed one by one, and those that
 * they start inherit their events. A thread can end up with both, so each accepts one `source`.
 */
#include "base/clock.h"
#include "sampler/engine.h"

/* Code can be freed between a sample and its walk, so the wait is short; but each wake-up costs. */
#define DRAIN_INTERVAL_NS (15 * NS_PER_MS)
/* Short-lived code needs more haste, as do a virtual thread's frames, which last until it yields.
 */
#define HURRIED_DRAIN_NS NS_PER_MS
#define HURRY_FOR_NS NS_PER_SECOND
/* In wall mode a thread that was seen running waits for its next sample, so they come this often.
 */
#define WALL_PERIOD_LIMIT_NS (4 * NS_PER_MS)
/* The code that an older sample ran may be gone, and other code in its place. */
#define OLDEST_SAMPLE_NS (2 * NS_PER_SECOND)
#define SCAN_INTERVAL_NS (100 * NS_PER_MS)
#define SCAN_PER_THREAD_NS (100 * NS_PER_US)
#define REAP_INTERVAL_NS (5 * NS_PER_SECOND)

static bool arm(struct sampler *sampler, struct sampled_thread *thread, struct error *error)
{
    if (!perf_arm(sampler->perf, thread->thread.tid, error))
        return false;
    thread->source = thread->thread.tid;
    thread->covered_ns = monotonic_ns();
    return true;
}

void perf_engine_cover(struct sampler *sampler, struct sampled_thread *thread)
{
    uint64_t now = monotonic_ns();
    if (perf_room(sampler->perf) == 0 && now >= sampler->next_reap_ns) {
        perf_reap(sampler->perf);
        sampler->next_reap_ns = now + REAP_INTERVAL_NS;
    }
    struct error ignored; /* its samples will count as lost */
    arm(sampler, thread, &ignored);
}

/* Notices the threads that use CPU with nothing to sample them, and counts that time as lost. */
static void scan_uncovered(struct sampler *sampler)
{
    size_t scanned = 0;
    VEC_EACH(&sampler->roster.threads, entry) {
        struct sampled_thread *thread = *entry;
        struct thread_activity activity;
        if (thread->source || thread->exited || !thread->selected ||
            !sampler_poll(sampler, thread, &activity))
            continue;
        scanned++;
        sampler_note_cpu(sampler, thread, activity.cpu_ns);
        if (thread->unspent_ns || activity.running)
            perf_engine_cover(sampler, thread);
        sampler->recorder.profile->lost += sampler_weigh(sampler, thread, thread->unspent_ns);
        thread->unspent_ns = 0;
    }
    sampler->next_scan_ns = monotonic_ns() + SCAN_INTERVAL_NS + scanned * SCAN_PER_THREAD_NS;
}

/* Even a lazy start arms one thread, which tells whether this JVM can be armed at all. */
static bool arm_first_threads(struct sampler *sampler, struct error *error)
{
    sampler->arms_lazily =
        sampler->options.wall || sampler->roster.threads.count > perf_room(sampler->perf);
    bool any_armed = false;
    VEC_EACH(&sampler->roster.threads, thread) {
        any_armed |= arm(sampler, *thread, error);
        if (any_armed && sampler->arms_lazily)
            break;
    }
    sampler->roster.outdated = true; /* for those that were started meanwhile */
    return any_armed;
}

bool perf_engine_start(struct sampler *sampler, struct error *error)
{
    bool wall = sampler->options.wall;
    struct perf_options options = {.period_ns = sampler->period_ns, .inherit = !wall};
    if (wall && options.period_ns > WALL_PERIOD_LIMIT_NS)
        options.period_ns = WALL_PERIOD_LIMIT_NS;
    struct target *target = sampler_target(sampler);
    sampler->perf = perf_open(target->pid, target->cpu, &options, error);
    if (sampler->perf && perf_samples_kernel(sampler->perf) && !wall && !sampler->options.at_once)
        recorder_load_kernel_symbols(&sampler->recorder);
    sampler->recorder.sampled_code =
        code_reuse_mark_drain(&sampler->recorder.last_drain, sampler->recorder.inspection);
    if (sampler->perf && !arm_first_threads(sampler, error)) {
        perf_close(sampler->perf);
        sampler->perf = NULL;
    }
    if (sampler->perf)
        error->code = ERROR_NONE;
    return sampler->perf != NULL;
}

static void note_start(struct sampler *sampler, const struct perf_news *news)
{
    struct sampled_thread *thread = roster_find(&sampler->roster, news->tid);
    if (!thread || thread->exited)
        thread = roster_add(&sampler->roster, news->tid);
    const struct sampled_thread *creator = roster_find(&sampler->roster, news->creator);
    if (!sampler->options.wall && !thread->source && creator && creator->covered_ns < news->time_ns)
        thread->source = creator->source;
    if (!thread->source)
        sampler->roster.outdated = true;
}

static void read_news(struct sampler *sampler)
{
    VEC_EACH(&sampler->batch.news, news) {
        struct sampled_thread *thread = roster_find(&sampler->roster, news->tid);
        if (news->kind == PERF_THREAD_STARTED)
            note_start(sampler, news);
        else if (thread && news->kind == PERF_THREAD_EXITED)
            thread->exited = true;
        else if (thread && !thread->thread.object) /* the kernel keeps only 15 bytes of a name */
            roster_rename(&sampler->roster, thread, news->name);
    }
    VEC_EACH(&sampler->batch.samples, sample) {
        const struct sampled_thread *thread = roster_find(&sampler->roster, sample->tid);
        if (!thread || (!thread->listed && !thread->exited))
            sampler->roster.outdated = true;
    }
}

/* Runs before the threads are listed again, so that news of an inheritance has had time to come. */
static void cover_new_threads(struct sampler *sampler)
{
    if (!sampler->arms_lazily && sampler->covered_listing_ns != sampler->roster.listed_ns) {
        sampler->covered_listing_ns = sampler->roster.listed_ns;
        VEC_EACH(&sampler->roster.threads, thread)
            if (!(*thread)->source && !(*thread)->exited)
                perf_engine_cover(sampler, *thread);
    }
    if (!sampler->options.wall && monotonic_ns() >= sampler->next_scan_ns)
        scan_uncovered(sampler);
}

/* The modules are those of now. They cannot name a pc over which a library was mapped since. */
static bool library_came_later(struct sampler *sampler, const struct perf_sample *sample)
{
    if (sampler->refreshes_seen != sampler->recorder.libraries.refreshes) {
        sampler->refreshes_seen = sampler->recorder.libraries.refreshes;
        sampler->newest_mapping_ns = perf_catch_up(sampler->perf);
    }
    if (sample->time_ns < sampler->newest_mapping_ns)
        VEC_EACH(&sampler->recorder.stack.frames, frame)
            if (frame->kind == FRAME_NATIVE &&
                perf_remapped_since(sampler->perf, frame->pc, sample->time_ns))
                return true;
    return false;
}

static struct profile_stack *enter_sample(struct sampler *sampler, struct sampled_thread *thread,
                                          const struct perf_sample *sample)
{
    const struct perf_batch *batch = &sampler->batch;
    struct snapshot snapshot = perf_snapshot(batch, sample, sampler_target(sampler)->cpu);
    if (monotonic_ns() > sample->time_ns + OLDEST_SAMPLE_NS ||
        !recorder_walk(&sampler->recorder, thread, &snapshot) ||
        library_came_later(sampler, sample))
        return NULL;
    const uint64_t *kernel_pcs =
        sample->kernel_count ? batch->kernel_pcs.items + sample->kernel_start : NULL;
    struct profile_stack *entry =
        recorder_enter(&sampler->recorder, thread, &snapshot, kernel_pcs, sample->kernel_count);
    enum walk_end end = sampler->recorder.stack.end;
    if (end == WALK_CONTINUATION_CHANGED || end == WALK_CODE_REPLACED)
        sampler->hurry_until_ns = monotonic_ns() + HURRY_FOR_NS;
    return entry;
}

static void tell_stack_base(struct sampler *sampler, const struct sampled_thread *thread)
{
    struct capture_request own =
        thread_capture_request(sampler->recorder.inspection, &thread->thread);
    if (own.stack_high)
        perf_set_stack_base(sampler->perf, own.tid, own.stack_high);
}

static void record_sample(struct sampler *sampler, const struct perf_sample *sample)
{
    struct profile *profile = sampler->recorder.profile;
    bool wall = sampler->options.wall;
    struct sampled_thread *thread = roster_find(&sampler->roster, sample->tid);
    if (!thread)
        profile->lost += !wall; /* the news of its start was lost, and it has gone */
    else if (sample->stack_cut && !thread->exited)
        tell_stack_base(sampler, thread);
    if (!thread || !thread->selected || sample->source != thread->source || (wall && !thread->owed))
        return;
    struct profile_stack *stack = enter_sample(sampler, thread, sample);
    if (stack) {
        profile_count(profile, stack, wall ? thread->owed : 1);
        thread->owed = 0;
        thread->running_stack = stack;
    } else {
        profile->lost += !wall;
    }
}

void perf_engine_drain(struct sampler *sampler)
{
    struct perf_batch *batch = &sampler->batch;
    uint64_t now = monotonic_ns();
    sampler->drain_ns =
        now + (now < sampler->hurry_until_ns ? HURRIED_DRAIN_NS : DRAIN_INTERVAL_NS);
    sampler->recorder.sampled_code =
        code_reuse_mark_drain(&sampler->recorder.last_drain, sampler->recorder.inspection);
    perf_take(sampler->perf, batch);
    if (!sampler->options.wall)
        sampler->recorder.profile->lost += batch->lost;
    read_news(sampler);
    cover_new_threads(sampler);
    sampler_follow_threads(sampler);
    if (batch->library_loaded) {
        inspection_refresh_modules(sampler->recorder.inspection);
        sampler->newest_mapping_ns = perf_catch_up(sampler->perf);
    }
    recorder_advance(&sampler->recorder);
    VEC_EACH(&batch->samples, sample)
        record_sample(sampler, sample);
}
