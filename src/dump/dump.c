#include "dump/dump.h"

#include "base/clock.h"
#include "base/notice.h"
#include "dump/capture.h"
#include "dump/compiling.h"
#include "dump/crash/crash.h"
#include "dump/findings/finder.h"
#include "dump/gc_lockout.h"
#include "dump/history.h"
#include "dump/jstack_details.h"
#include "dump/needed_jdk.h"
#include "dump/outside/outside.h"
#include "dump/safepoint.h"
#include "dump/second_look.h"
#include "dump/threads/frames.h"
#include "dump/threads/owners.h"
#include "dump/virtual_threads.h"
#include "heap/histogram.h"
#include "hotspot/heap/guard.h"
#include "stack/symboliser.h"
#include "stack/virtual.h"
#include "target/live/live.h"
#include "vitals/vitals.h"

/*
 * Findings need the waiting threads, selected or not, and those can be read without a stop. Those
 * of `why` also tell what the others do.
 */
static bool is_worth_capturing(struct dump_builder *builder, struct dump_thread *thread)
{
    const struct dump_options *options = &builder->options;
    if (!options->selector_count || options->for_why || !builder->inspection->target->live)
        return true;
    struct heap_guard guard =
        heap_guard(thread->thread.java_thread ? builder->inspection->vm : NULL, NULL);
    bool carries_match = false;
    while (heap_guard_next(&guard)) {
        thread_describe(builder->inspection, &thread->thread, NULL, &builder->dump.arena);
        carries_match = thread_carries_match(builder->inspection, &thread->thread,
                                             options->selectors, options->selector_count);
    }
    /* Its name may be known by the time that it is captured. */
    if (guard.unknown)
        return true;
    thread->selected = thread_matches(&thread->thread, options->selectors, options->selector_count);
    return thread->selected || thread->thread.vm_state == THREAD_BLOCKED || carries_match;
}

bool dump_has_match(const struct dump *dump, const struct selector *selector, bool shown)
{
    VEC_EACH(&dump->threads, thread)
        if ((shown ? thread->selected : thread->captured) &&
            thread_matches(&thread->thread, selector, 1))
            return true;
    return false;
}

/* A name that matches no other thread may be that of an unmounted one. */
static bool wants_unmounted(const struct dump_builder *builder)
{
    for (size_t i = 0; i < builder->options.selector_count; i++)
        if (!dump_has_match(&builder->dump, &builder->options.selectors[i], false))
            return true;
    return builder->options.unmounted_virtual;
}

/* Only now is it known that a word names no thread, so that it may be a part of some names. */
static void loosen_selectors(struct dump_builder *builder)
{
    bool any = false;
    for (size_t i = 0; i < builder->options.selector_count; i++) {
        struct selector *selector = &builder->options.selectors[i];
        if (!dump_has_match(&builder->dump, selector, false)) {
            selector->reading = AS_PART_OF_NAME;
            any = true;
        }
    }
    VEC(size_t) wanted = {0};
    for (size_t i = 0; any && i < builder->dump.threads.count; i++) {
        struct dump_thread *thread = thread_at(builder, i);
        if (!thread->captured && !thread->thread.is_virtual && is_worth_capturing(builder, thread))
            VEC_PUSH(&wanted, i);
    }
    if (wanted.count)
        dump_capture(builder, wanted.items, wanted.count);
    VEC_FREE(&wanted);
}

static void select_threads(struct dump_builder *builder)
{
    const struct dump_options *options = &builder->options;
    bool any_left = false;
    VEC_EACH(&builder->dump.threads, thread)
        any_left |= thread->captured && !thread->exited;
    /* A thread that ended on its own is no news. One that went with its process is. */
    VEC_EACH(&builder->dump.threads, thread)
        thread->selected = (thread->selected || thread_matches(&thread->thread, options->selectors,
                                                               options->selector_count)) &&
                           thread->captured && !(thread->exited && any_left);
}

static void take_second_look(struct dump_builder *builder, const struct second_look *look)
{
    struct timespec pause = timespec_from_ns(look->pause_ns);
    if (look->pause_ns)
        nanosleep(&pause, NULL);
    if (look->at_safepoint)
        follow_safepoint(builder);
    else if (look->at_gc_lockout)
        follow_gc_lockout(builder);
    else
        dump_look_again(builder, look->threads.items, look->threads.count);
    read_idle_times(builder);
}

static void run_finder(struct dump_builder *builder, void (*find)(struct search *search))
{
    for (unsigned looks = 0, again = true; again; looks++) {
        struct search search = {.dump = &builder->dump, .looks = looks};
        wait_graph_build(&search.graph, search.dump);
        find(&search);
        again = search.look.wanted;
        if (again)
            take_second_look(builder, &search.look);
        VEC_FREE(&search.look.threads);
        wait_graph_free(&search.graph);
    }
}

static void count_classes_if_heap_is_full(struct dump_builder *builder)
{
    enum {
        BUDGET_MS = 120
    };
    VEC_EACH(&builder->dump.findings, finding)
        if (finding->kind == FINDING_MEMORY && finding->memory.shortage == SHORT_OF_HEAP)
            histogram_take(builder->inspection->vm, BUDGET_MS * NS_PER_MS,
                           &builder->dump.histogram);
}

static void put_problems_first(struct dump *dump)
{
    struct finding *findings = dump->findings.items;
    for (size_t i = 0, problems = 0; i < dump->findings.count; i++) {
        struct finding finding = findings[i];
        if (finding.is_problem) {
            memmove(findings + problems + 1, findings + problems, (i - problems) * sizeof finding);
            findings[problems++] = finding;
        }
    }
}

static bool freeze(struct dump_builder *builder, struct error *error)
{
    if (builder->inspection->vm)
        heap_await_rest(builder->inspection->vm, &builder->heap_patience_ns);
    builder->frozen = live_freeze(builder->inspection->target, error);
    size_t missed = builder->frozen ? live_freeze_missed(builder->inspection->target) : 0;
    if (missed)
        notice("%zu %s not stop, and may be from another instant", missed,
               missed == 1 ? "thread would" : "threads would");
    return builder->frozen;
}

static bool capture_all(struct dump_builder *builder, struct error *error)
{
    thread_list threads = {0};
    VEC(size_t) wanted = {0};
    bool listed = threads_list(builder->inspection, &threads, error);
    for (size_t i = 0; i < threads.count; i++) {
        builder_add_thread(builder, threads.items[i]);
        if (is_worth_capturing(builder, thread_at(builder, i)))
            VEC_PUSH(&wanted, i);
    }
    VEC_FREE(&threads);
    dump_capture(builder, wanted.items, wanted.count);
    VEC_FREE(&wanted);
    return listed;
}

bool dump_take(struct inspection *inspection, const struct dump_options *options,
               struct dump_builder *builder, struct error *error)
{
    *builder =
        (struct dump_builder){inspection, *options, .dump.target = inspection_info(inspection)};
    builder->dump.taken_unix_ns = clock_ns(CLOCK_REALTIME);
    builder->options.keep_snapshots |= !inspection->target->live || options->jstack_details;
    builder->dump.for_why = options->for_why;
    struct history *history = NULL;
    if (options->watch_ns && inspection->target->live) {
        struct vitals_watch watch;
        vitals_watch_begin(&watch, inspection->target, inspection->vm);
        history = history_watch(inspection, options, &watch);
        vitals_watch_end(&watch, inspection->target, inspection->vm, &builder->dump.vitals);
        builder->dump.watched_ns = options->watch_ns;
    } else if (options->vitals) {
        builder->dump.vitals = *options->vitals;
    } else {
        vitals_read(inspection->target, inspection->vm, options->for_why, &builder->dump.vitals);
    }
    builder->heap_patience_ns = HEAP_PATIENCE_NS;
    if (options->freeze && inspection->target->live && !freeze(builder, error)) {
        history_apply(history, builder);
        return false;
    }
    /* A pause in a frozen JVM does not end. */
    uint64_t unused_patience_ns = 0;
    if (inspection->target->live && live_is_frozen(inspection->target)) {
        unused_patience_ns = builder->heap_patience_ns;
        builder->heap_patience_ns = 0;
    }
    /* Loading DWARF can take seconds, which neither a frozen JVM nor the next thread waits for. */
    builder->defers_names =
        builder->frozen || inspection->libjvm->context->options.debuginfo != DEBUGINFO_NONE;
    bool listed = capture_all(builder, error);
    read_compilations(builder);
    if (wants_unmounted(builder))
        dump_add_virtual_threads(builder);
    loosen_selectors(builder);
    link_locks(builder);
    if (builder->frozen)
        live_thaw(inspection->target);
    builder->frozen = false;
    if (builder->defers_names)
        name_native_frames(builder);
    if (listed && inspection->thread_list_damaged)
        notice("the JVM's list of threads is damaged or kept changing: some threads lack their "
               "Java names and states");
    if (builder->virtual_gap)
        notice("%s", builder->virtual_gap);
    if (!options->selector_count && dump_omits_virtual_threads(builder))
        notice("unmounted virtual threads are not shown; --virtual shows them");
    history_apply(history, builder);
    select_threads(builder);
    read_idle_times(builder);
    builder->dump.needed_jdk = find_needed_jdk(inspection, &builder->dump.arena);
    read_crash(builder);
    read_gc_lockout(builder);
    read_safepoint(builder);
#define RUN(KIND, name) run_finder(builder, find_##name);
    FINDING_KINDS(RUN)
#undef RUN
    count_classes_if_heap_is_full(builder);
    put_problems_first(&builder->dump);
    read_idle_times(builder);
    drop_false_self_waits(builder);
    builder->dump.lacks_modules = !add_missing_modules(inspection, &builder->heap_patience_ns);
    struct heap_guard guard = heap_guard(inspection->vm, &builder->heap_patience_ns);
    while (options->jstack_details && heap_guard_next(&guard))
        read_jstack_details(builder);
    builder->dump.addresses_differ = dump_addresses_differ(builder);
    builder->dump.heap_waited_ns =
        HEAP_PATIENCE_NS - builder->heap_patience_ns - unused_patience_ns;
    return listed;
}
