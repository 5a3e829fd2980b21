#include "watch/watcher.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "base/size.h"
#include "push/pusher.h"
#include "sampler/sampler.h"
#include "target/live/live.h"
#include "vitals/vitals.h"
#include "watch/checks.h"
#include "watch/death.h"
#include "watch/folder.h"
#include "watch/hooks.h"
#include "watch/log.h"
#include "watch/renewal.h"
#include "watch/thresholds.h"

#define READING_INTERVAL_NS NS_PER_SECOND
#define CUT_INTERVAL_NS (10 * NS_PER_SECOND)
#define WHY_WATCH_NS NS_PER_SECOND
#define TOOL_UPTIME_NS (60 * NS_PER_SECOND)

struct watcher {
    const struct watch_options *options;
    struct inspection *inspection;
    struct sampler *sampler; /* NULL if it could not be started again */
    struct stack_table table;
    char *title;
    bool told_of_fallback;

    struct ring ring;
    struct profile unpushed;
    struct vitals vitals; /* the last that were read */
    uint64_t vitals_unix_ns;
    struct episodes episodes;
    struct checks checks;
    struct thresholds thresholds;
    struct death_clues clues;
    struct renewal renewal;
    hook_list hooks;

    uint64_t next_reading_ns, next_cut_ns, next_push_ns;
};

static void take_event(void *context, const struct event *event)
{
    struct watcher *watcher = context;
    ring_add(&watcher->ring, event);
    if (watcher->options->pusher)
        profile_add(&watcher->unpushed, event);
    checks_take_event(&watcher->checks, event);
    thresholds_take_event(&watcher->thresholds, event);
}

/* Left to choose, a sampler would stop some threads even where it has perf events. */
static bool start_sampler(struct watcher *watcher, struct error *error)
{
    struct sampler_options options = {
        .mode = MODE_WALL,
        .rate = watcher->options->rate,
        .may_use_perf = true,
        .must_use_perf = true,
        .sleeps_long = true,
        .unnamed_kernel = true,
        .title = watcher->title,
        .table = &watcher->table,
        .sink = {take_event, watcher},
    };
    ring_use_table(&watcher->ring, &watcher->table);
    watcher->sampler = sampler_start(watcher->inspection, &options, error);
    if (watcher->sampler)
        return true;
    struct error refusal = *error;
    options.may_use_perf = options.must_use_perf = false;
    options.may_stop = watcher->options->may_stop;
    watcher->sampler = sampler_start(watcher->inspection, &options, error);
    if (watcher->sampler && !watcher->told_of_fallback &&
        live_is_alive(watcher->inspection->target))
        notice("%s. %s", refusal.message,
               options.may_stop ? "Falling back to ptrace, which stops running threads briefly"
                                : "With --never-stop, running threads will have no stack");
    watcher->told_of_fallback = true;
    return watcher->sampler != NULL;
}

/* A reading that the JVM's end has cut short must not replace the last whole one. */
static bool read_vitals(struct watcher *watcher)
{
    struct inspection *inspection = watcher->inspection;
    struct vitals vitals;
    vitals_read(inspection->target, inspection->vm, true, &vitals);
    if (!live_is_alive(inspection->target))
        return false;
    if (watcher->vitals.taken_ns)
        vitals_compare(&vitals, &watcher->vitals);
    watcher->vitals = vitals;
    watcher->vitals_unix_ns = clock_ns(CLOCK_REALTIME);
    return true;
}

struct watcher *watcher_start(struct inspection *inspection, const struct watch_options *options,
                              struct error *error)
{
    struct watcher *watcher = NEW(struct watcher);
    watcher->options = options;
    watcher->inspection = inspection;
    watcher->unpushed.table = &watcher->table;
    watcher->checks.episodes = &watcher->episodes;
    watcher->thresholds = (struct thresholds){options, .episodes = &watcher->episodes};
    death_clues_open(&watcher->clues, inspection);
    read_vitals(watcher);
    const char *version = inspection->java_version;
    watcher->title = alloc_printf("%s, pid %d%s%s", watcher->vitals.program, watcher->clues.pid,
                                  version ? ", JDK " : "", version ? version : "");
    if (!start_sampler(watcher, error)) {
        watcher_free(watcher);
        return NULL;
    }
    /* The first check comes after the first samples, so that later ones can be compared. */
    uint64_t now = monotonic_ns(), period_ns = (uint64_t)((double)NS_PER_SECOND / options->rate);
    watcher->next_reading_ns = now + MIN(period_ns, READING_INTERVAL_NS);
    watcher->next_cut_ns = now + CUT_INTERVAL_NS;
    watcher->next_push_ns = options->pusher ? now + options->push_period_ns : UINT64_MAX;
    renewal_begin(&watcher->renewal, 0);
    pusher_meet_jvm(options->pusher, watcher->clues.pid);
    return watcher;
}

void watcher_free(struct watcher *watcher)
{
    sampler_stop(watcher->sampler);
    checks_forget(&watcher->checks);
    inspection_close(watcher->inspection);
    ring_free(&watcher->ring);
    profile_clear(&watcher->unpushed);
    stack_table_clear(&watcher->table);
    episodes_free(&watcher->episodes);
    death_clues_close(&watcher->clues);
    VEC_FREE(&watcher->hooks);
    free(watcher->title);
    free(watcher);
}

const char *watcher_program(const struct watcher *watcher)
{
    return watcher->vitals.program;
}

uint64_t watcher_deadline(const struct watcher *watcher)
{
    uint64_t deadline = MIN(watcher->next_reading_ns, thresholds_deadline(&watcher->thresholds));
    deadline = MIN(deadline, watcher->next_push_ns);
    return watcher->sampler ? MIN(deadline, sampler_deadline(watcher->sampler)) : deadline;
}

int watcher_descriptor(const struct watcher *watcher)
{
    return watcher->clues.pidfd;
}

static void cut_ring(struct watcher *watcher)
{
    if (watcher->sampler)
        sampler_settle(watcher->sampler);
    ring_cut(&watcher->ring, monotonic_ns());
    watcher->next_cut_ns = monotonic_ns() + CUT_INTERVAL_NS;
}

void watcher_push(struct watcher *watcher)
{
    const struct watch_options *options = watcher->options;
    if (!options->pusher)
        return;
    if (watcher->sampler)
        sampler_settle(watcher->sampler);
    pusher_add(options->pusher, &watcher->unpushed);
    profile_clear(&watcher->unpushed);
    watcher->next_push_ns = monotonic_ns() + options->push_period_ns;
}

/* While the old one is still alive, the pid cannot have come to mean another process. */
static struct inspection *open_again(const struct watcher *watcher, struct native_options native)
{
    struct error ignored;
    struct notice_handler log = log_silence();
    struct inspection *fresh = inspection_of_pid(watcher->clues.pid, &native, &ignored);
    notice_set_handler(log);
    if (live_is_alive(watcher->inspection->target))
        return fresh;
    inspection_close(fresh);
    return NULL;
}

/* Gives the incident's name, or NULL. Without a dump, it has the last readings. */
static char *store(struct watcher *watcher, struct incident incident)
{
    const struct watch_options *options = watcher->options;
    struct dump last = watcher->checks.last.dump;
    if (!incident.dump) {
        last.target = inspection_info(watcher->inspection);
        last.vitals = watcher->vitals;
        last.for_why = incident.is_from_earlier = true;
        incident.dump = &last;
        incident.vitals_unix_ns = watcher->vitals_unix_ns;
    }
    incident.ring = &watcher->ring;
    struct error error;
    char *name = folder_add(options->folder, &incident, &error);
    if (!name) {
        notice("%s; cannot write the incident into %s: %s", incident.summary, options->folder,
               error.message);
        return NULL;
    }
    size_t removed = folder_trim(options->folder, options->folder_limit, name);
    AUTO_FREE char *path = alloc_printf("%s/%s", options->folder, name);
    notice("%s; wrote %s", incident.summary, path);
    if (removed)
        notice("removed %zu old %s, to keep within %s", removed,
               removed == 1 ? "incident" : "incidents", size_in_words(options->folder_limit).text);
    if (options->command)
        hook_start(&watcher->hooks, options->command, &incident, path);
    return name;
}

/* Problems that show in one dump are one incident. */
static void credit(struct watcher *watcher, const struct dump *dump, struct episode *cause,
                   const char *name)
{
    VEC_EACH(&watcher->episodes.open, episode)
        if (!episode->incident && (episode == cause || (cause->kind < INCIDENT_PAUSE &&
                                                        finding_of_episode(dump, episode))))
            episode->incident = alloc_string(name);
}

/* `cause` is NULL if the user has asked for it. */
static void record(struct watcher *watcher, struct episode *cause)
{
    struct incident incident = {cause ? cause->kind : INCIDENT_SIGNAL,
                                .unix_ns = clock_ns(CLOCK_REALTIME)};
    AUTO_FREE char *summary =
        alloc_string(cause ? cause->summary : "Signal: SIGUSR1 has asked for this incident");
    incident.summary = summary;
    /* A pause may be over in a second. */
    bool hurries = incident.kind == INCIDENT_PAUSE;
    struct dump_options wanted = {.may_stop = watcher->options->may_stop,
                                  .unmounted_virtual = true,
                                  .for_why = true,
                                  .watch_ns = hurries ? 0 : WHY_WATCH_NS,
                                  .vitals = hurries ? &watcher->vitals : NULL};
    size_t position = cause ? (size_t)(cause - watcher->episodes.open.items) : 0;
    cut_ring(watcher); /* which may begin an episode, and so move the others */
    cause = cause ? &watcher->episodes.open.items[position] : NULL;

    struct inspection *fresh = open_again(watcher, watcher->options->native);
    struct inspection *inspection = fresh ? fresh : watcher->inspection;
    struct dump_builder builder;
    if (take_dump_quietly(inspection, &wanted, &builder))
        incident.dump = &builder.dump;

    /*
     * A problem that has passed since is in the dump of the check that found it. But a pool may
     * only have looked starved, since a check does not see what running threads work for.
     */
    const struct dump *checked = &watcher->checks.last.dump;
    bool has_passed = incident.dump && cause && !finding_of_episode(incident.dump, cause);
    if (has_passed && finding_of_episode(checked, cause))
        incident.dump = checked;
    incident.is_finding = incident.dump && cause && finding_of_episode(incident.dump, cause);
    AUTO_FREE char *name =
        has_passed && cause->kind == INCIDENT_STARVATION ? NULL : store(watcher, incident);
    if (name && cause)
        credit(watcher, incident.dump ? incident.dump : checked, cause, name);
    dump_builder_free(&builder);
    inspection_close(fresh);
    give_memory_back();
}

void watcher_record(struct watcher *watcher)
{
    if (live_is_alive(watcher->inspection->target))
        record(watcher, NULL);
}

static void record_death(struct watcher *watcher)
{
    uint64_t unix_ns = clock_ns(CLOCK_REALTIME);
    struct death death;
    death_examine(&watcher->clues, &death);
    AUTO_TEXT struct text summary = {0};
    text_add_death(&summary, &death);
    cut_ring(watcher);
    /* An old kernel often does not tell the status, and most JVMs that end young are tools. */
    bool is_routine = death.status_known ? !death.status
                                         : watcher->vitals.uptime_ns.value < TOOL_UPTIME_NS &&
                                               !death_is_crash(&death) && !death.short_of_memory;
    if (watcher->options->excuses_routine_end && is_routine)
        notice(death.status_known ? "the JVM has exited with status 0" : "the JVM has ended");
    else
        free(store(watcher,
                   (struct incident){death_is_crash(&death) ? INCIDENT_CRASH : INCIDENT_DEATH,
                                     unix_ns, text_string(&summary), .death = &death}));
    text_free(&death.error_file);
}

static void check(struct watcher *watcher)
{
    checks_run(&watcher->checks, watcher->inspection, &watcher->vitals);
    thresholds_learn(&watcher->thresholds, &watcher->checks.last.dump);
    give_memory_back();
}

static void start_afresh(struct watcher *watcher)
{
    struct inspection *fresh = open_again(watcher, watch_native_options(watcher->options));
    if (!fresh)
        return;
    bool was_sampling = watcher->sampler != NULL;
    watcher_push(watcher);
    cut_ring(watcher);
    sampler_stop(watcher->sampler);
    profile_clear(&watcher->unpushed);
    checks_forget(&watcher->checks);
    inspection_close(watcher->inspection);
    stack_table_clear(&watcher->table);
    give_memory_back();
    watcher->inspection = fresh;
    struct error error;
    if (!start_sampler(watcher, &error) && was_sampling && live_is_alive(fresh->target))
        notice("sampling has stopped for now: %s", error.message);
    check(watcher);
}

static void take_reading(struct watcher *watcher)
{
    watcher->next_reading_ns = monotonic_ns() + READING_INTERVAL_NS;
    if (!read_vitals(watcher))
        return;
    death_clues_note(&watcher->clues);
    if (watcher->sampler)
        sampler_report_rests(watcher->sampler);
    thresholds_take_vitals(&watcher->thresholds, &watcher->vitals);
    checks_take_vitals(&watcher->checks, &watcher->vitals);
    if (checks_are_due(&watcher->checks, monotonic_ns()))
        check(watcher);
    if (monotonic_ns() >= watcher->next_cut_ns)
        cut_ring(watcher);
    if (renewal_is_due(&watcher->renewal, !watcher->sampler)) {
        uint64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        start_afresh(watcher);
        renewal_begin(&watcher->renewal, clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns);
    }
}

bool watcher_step(struct watcher *watcher)
{
    if (!live_is_alive(watcher->inspection->target)) {
        record_death(watcher);
        return false;
    }
    if (watcher->sampler)
        sampler_step(watcher->sampler);
    uint64_t now = monotonic_ns();
    if (now >= MIN(thresholds_deadline(&watcher->thresholds), watcher->next_reading_ns))
        thresholds_look(&watcher->thresholds, watcher->inspection->vm);
    if (now >= watcher->next_reading_ns)
        take_reading(watcher);
    if (now >= watcher->next_push_ns)
        watcher_push(watcher);
    pusher_report(watcher->options->pusher);
    struct episode *due = episodes_take_due(&watcher->episodes, monotonic_ns());
    if (due)
        record(watcher, due);
    hooks_tend(&watcher->hooks);
    return true;
}

bool watcher_awaits_commands(struct watcher *watcher, uint64_t deadline_ns)
{
    hooks_hurry(&watcher->hooks, deadline_ns);
    hooks_tend(&watcher->hooks);
    VEC_EACH(&watcher->hooks, hook)
        if (!hook->was_killed)
            return true;
    return false;
}
