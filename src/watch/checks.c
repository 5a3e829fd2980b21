#include "watch/checks.h"

#include <sys/param.h>

#include "base/hash.h"
#include "hotspot/heap/guard.h"
#include "hotspot/loom/continuation_layout.h"
#include "hotspot/loom/thread_containers.h"
#include "model/outside.h"
#include "report/findings/findings.h"
#include "target/live/live.h"
#include "watch/log.h"

#define SHORTEST_GAP_NS (2 * NS_PER_SECOND)
#define USUAL_GAP_NS (4 * NS_PER_SECOND)

/* How many times its own CPU time passes after a check. */
enum {
    GAP_AT_REST = 1000,
    GAP_WANTED = 200,
    GAP_AT_LEAST = 20,
};

enum {
    STIRRING_CPU_PERCENT = 5,
    VIRTUAL_LIMIT = 10000, /* each takes a kilobyte, and some microseconds of every check */
};

void checks_take_event(struct checks *checks, const struct event *event)
{
    if (event->kind != EVENT_SAMPLE || !event->resting || !event->thread->java_id)
        return;
    uint64_t tid = (uint64_t)event->thread->tid;
    checks->is_stirred |= map_get(&checks->past_rests, tid) != event->stack;
    map_put(&checks->rests, tid, (void *)event->stack);
}

void checks_take_vitals(struct checks *checks, const struct vitals *vitals)
{
    const struct vitals *then = &checks->last.dump.vitals;
    checks->is_stirred |= vitals->threads.value != then->threads.value ||
                          vitals->compiling != then->compiling ||
                          vitals->recent.stopped_by != then->recent.stopped_by ||
                          vitals->threw_out_of_memory != then->threw_out_of_memory ||
                          reaches(vitals->recent.cpu_ns, STIRRING_CPU_PERCENT,
                                  figure_if(true, vitals->recent.span_ns));
}

bool checks_are_due(const struct checks *checks, uint64_t now_ns)
{
    uint64_t gap_ns = MAX(GAP_AT_REST * checks->cost_ns, USUAL_GAP_NS);
    if (checks->is_stirred) {
        gap_ns = MIN(MAX(GAP_WANTED * checks->cost_ns, SHORTEST_GAP_NS), USUAL_GAP_NS);
        gap_ns = MAX(gap_ns, GAP_AT_LEAST * checks->cost_ns);
    }
    return !checks->done_ns || now_ns >= checks->done_ns + gap_ns;
}

/* It stays the same while more threads get stuck behind the problem. */
static uint64_t identity_of(const struct dump *dump, const struct finding *finding)
{
    if (finding->kind == FINDING_MEMORY)
        return finding->memory.shortage;
    if (finding->kind == FINDING_PROCESS) {
        const struct other_process *process = last_process(finding->process.wait);
        return hash_mix(finding->process.cause, process ? (uint64_t)process->pid : 0);
    }
    if (finding->kind == FINDING_BOTTLENECK)
        return finding->bottleneck.root;
    if (finding->kind != FINDING_DEADLOCK && finding->kind != FINDING_STARVATION)
        return 0;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < finding->thread_count; i++) {
        const struct thread *thread = &dump->threads.items[finding->threads[i]].thread;
        least = MIN(least, thread->is_virtual ? ~(uint64_t)thread->java_id : (uint64_t)thread->tid);
    }
    return least;
}

const struct finding *finding_of_episode(const struct dump *dump, const struct episode *episode)
{
    VEC_EACH(&dump->findings, finding)
        if ((int)finding->kind == (int)episode->kind &&
            identity_of(dump, finding) == episode->identity)
            return finding;
    return NULL;
}

/* A full heap is only a note while the JVM gets on, but by then it may be failing its requests. */
static bool is_trouble(const struct dump *dump, const struct finding *finding)
{
    return finding->is_problem ||
           (finding->kind == FINDING_MEMORY && finding->memory.shortage == SHORT_OF_HEAP &&
            dump->vitals.threw_out_of_memory);
}

/* The error may well have freed the memory, by ending the thread that held it. */
static void follow_out_of_memory(struct checks *checks, const struct vitals *vitals,
                                 uint64_t now_ns)
{
    bool is_news = checks->is_unharmed && vitals->threw_out_of_memory;
    VEC_EACH(&checks->episodes->open, episode)
        is_news &= episode->kind != INCIDENT_MEMORY;
    if (is_news)
        episodes_see(checks->episodes, INCIDENT_MEMORY, SHORT_OF_HEAP,
                     "Memory: the JVM has thrown its first OutOfMemoryError", now_ns);
    checks->is_unharmed = !vitals->threw_out_of_memory;
}

/* A problem that has become a note is not over yet. */
static void follow_findings(struct checks *checks, const struct dump *dump, uint64_t now_ns)
{
    VEC_EACH(&dump->findings, finding) {
        enum incident_kind kind = (enum incident_kind)finding->kind;
        uint64_t identity = identity_of(dump, finding);
        if (!is_trouble(dump, finding) && !episodes_find(checks->episodes, kind, identity))
            continue;
        AUTO_TEXT struct text headline = {0};
        text_add_headline(&headline, dump, finding);
        struct episode *episode =
            episodes_see(checks->episodes, kind, identity, text_string(&headline), now_ns);
        for (size_t i = 0; episode && i < finding->thread_count; i++)
            episode->is_virtual |= dump->threads.items[finding->threads[i]].thread.is_virtual;
    }
}

/* A problem is over once two checks have missed it, which could see its threads. */
static void end_problems(struct checks *checks, const struct dump *dump, uint64_t now_ns)
{
    VEC_EACH(&checks->episodes->open, episode)
        if (episode->is_virtual && !checks->last.options.unmounted_virtual)
            episode->seen_ns = now_ns;
    bool is_telling = true;
    VEC_EACH(&dump->threads, thread)
        is_telling &= !thread->thread.heap_unknown;
    for (enum incident_kind kind = 0; is_telling && kind < INCIDENT_PAUSE; kind++)
        episodes_end(checks->episodes, kind, checks->telling_ns);
    if (is_telling)
        checks->telling_ns = now_ns;
    checks->is_stirred |= !is_telling;
    VEC_EACH(&checks->episodes->open, episode)
        checks->is_stirred |= episode->kind < INCIDENT_PAUSE && episode->seen_ns < now_ns;
}

/* A carrier rests in the same place whatever has become of its virtual threads. */
static bool may_run_virtual_threads(const struct dump *dump)
{
    static const char carriers[] = "ForkJoinPool-";
    VEC_EACH(&dump->threads, thread)
        if (thread->thread.name && strncmp(thread->thread.name, carriers, strlen(carriers)) == 0)
            return true;
    return false;
}

static bool can_afford_unmounted(struct checks *checks, struct inspection *inspection)
{
    struct virtual_listing listing = {.enough = VIRTUAL_LIMIT};
    inspection_advance(inspection);
    struct heap_guard guard = heap_guard(inspection->vm, NULL);
    while (inspection->vm && continuation_code(inspection->vm) && heap_guard_next(&guard))
        list_virtual_threads(inspection->vm, NULL, 0, &listing);
    bool are_many = listing.threads.count >= VIRTUAL_LIMIT;
    VEC_FREE(&listing.threads);
    if (are_many && !checks->has_left_out)
        notice("while the JVM has %d virtual threads or more, checks leave out the unmounted ones",
               VIRTUAL_LIMIT);
    checks->has_left_out |= are_many;
    return guard.unknown ? !checks->has_left_out : !are_many;
}

bool take_dump_quietly(struct inspection *inspection, const struct dump_options *options,
                       struct dump_builder *builder)
{
    struct error ignored;
    struct notice_handler log = log_silence();
    inspection_advance(inspection);
    bool taken = dump_take(inspection, options, builder, &ignored);
    notice_set_handler(log);
    return taken && live_is_alive(inspection->target);
}

void checks_run(struct checks *checks, struct inspection *inspection, const struct vitals *vitals)
{
    uint64_t began_ns = monotonic_ns(), cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    struct dump_options options = {.for_why = true,
                                   .unmounted_virtual = can_afford_unmounted(checks, inspection),
                                   .vitals = vitals};
    struct dump_builder builder;
    if (take_dump_quietly(inspection, &options, &builder)) {
        dump_builder_free(&checks->last);
        checks->last = builder;
        checks->is_stirred = options.unmounted_virtual && may_run_virtual_threads(&builder.dump);
        follow_findings(checks, &builder.dump, began_ns);
        follow_out_of_memory(checks, vitals, began_ns);
        end_problems(checks, &builder.dump, began_ns);
    } else {
        dump_builder_free(&builder);
    }
    map_free(&checks->past_rests);
    checks->past_rests = checks->rests;
    checks->rests = (struct map){0};
    checks->cost_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
    checks->done_ns = monotonic_ns();
}

void checks_forget(struct checks *checks)
{
    dump_builder_free(&checks->last);
    map_free(&checks->rests);
    map_free(&checks->past_rests);
    checks->last = (struct dump_builder){0};
    checks->done_ns = 0;
}
